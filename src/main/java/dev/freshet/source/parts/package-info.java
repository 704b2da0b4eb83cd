/**
 * What the parts of a running source share, and the interfaces that a new kind of stream implements. A wait for a source throws
 * {@code CONFLICT} once that is paused or halted, and {@code UNAVAILABLE} if its database cannot be read.
 */
@NullMarked
package dev.freshet.source.parts;

import org.jspecify.annotations.NullMarked;
