/** The entry point and the one error type that every package shares. */
@NullMarked
package dev.freshet;

import org.jspecify.annotations.NullMarked;
