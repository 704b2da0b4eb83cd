/** The actuator endpoints, and the checks of their requests. {@link Refusals} turns an exception into a status and a JSON body with its code. */
@NullMarked
package dev.freshet.control.http;

import org.jspecify.annotations.NullMarked;
