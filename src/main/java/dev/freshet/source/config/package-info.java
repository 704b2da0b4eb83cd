/** A source's options, and what follows from them. */
@NullMarked
package dev.freshet.source.config;

import org.jspecify.annotations.NullMarked;
