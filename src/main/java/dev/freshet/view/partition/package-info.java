/** How a view's partitions follow a table's. */
@NullMarked
package dev.freshet.view.partition;

import org.jspecify.annotations.NullMarked;
