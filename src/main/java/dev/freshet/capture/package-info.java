/** Tables in place: the triggers that log their changes, and the comparison of their catalog with what was last seen. */
@NullMarked
package dev.freshet.capture;

import org.jspecify.annotations.NullMarked;
