/** How a view's partitions follow a table's, and the dropped ranges that it retains. It runs in a task's or a publisher's transaction, and an error rolls that back. */
@NullMarked
package dev.freshet.view.partition;

import org.jspecify.annotations.NullMarked;
