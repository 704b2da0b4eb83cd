/** The change model. Pure: no Spring, no connection. */
@NullMarked
package dev.freshet.event;

import org.jspecify.annotations.NullMarked;
