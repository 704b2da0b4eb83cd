/** Pauses, halts, progress and dead letters. */
@NullMarked
package dev.freshet.source.state;

import org.jspecify.annotations.NullMarked;
