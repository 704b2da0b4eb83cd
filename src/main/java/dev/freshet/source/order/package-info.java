/** Decides when an event may be published. Pure: no Spring, no connection. See docs/ordering.md. */
@NullMarked
package dev.freshet.source.order;

import org.jspecify.annotations.NullMarked;
