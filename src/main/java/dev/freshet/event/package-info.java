/** The change model, with one sub-package a wire format. Pure: no Spring, no connection. */
@NullMarked
package dev.freshet.event;

import org.jspecify.annotations.NullMarked;
