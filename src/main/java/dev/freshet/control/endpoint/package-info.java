/** The actuator endpoints, and how their requests are checked and refused. */
@NullMarked
package dev.freshet.control.endpoint;

import org.jspecify.annotations.NullMarked;
