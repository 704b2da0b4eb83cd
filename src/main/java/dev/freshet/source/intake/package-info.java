/** Reads a source's topics into the spill. */
@NullMarked
package dev.freshet.source.intake;

import org.jspecify.annotations.NullMarked;
