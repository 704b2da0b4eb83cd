/** Actuator endpoints, security, health, metrics and the web page. */
@NullMarked
package dev.freshet.control;

import org.jspecify.annotations.NullMarked;
