/**
 * The model of a change, and the doubts that a mirror can have. It is pure. A value that cannot be represented is refused with an exception,
 * which the caller turns into a halt or an error for the request.
 */
@NullMarked
package dev.freshet.event;

import org.jspecify.annotations.NullMarked;
