/**
 * The entry point, and what every package shares: the limits and the one error type. A {@link FreshetException} has a code and a message for
 * the user. It becomes an endpoint's answer, a task's error or a source's halt, depending on where it is caught.
 */
@NullMarked
package dev.freshet;

import org.jspecify.annotations.NullMarked;
