/**
 * What one task does with a view's partitions: which it rebuilds, passes over or retains. If the rows of a retained range cannot be known, it
 * aborts the task, and the range gets a doubt.
 */
@NullMarked
package dev.freshet.refresh.partition;

import org.jspecify.annotations.NullMarked;
