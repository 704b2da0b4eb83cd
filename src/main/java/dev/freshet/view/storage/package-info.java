/**
 * A view's tables, indexes and baseline, and the trimming of the logs behind it. An error in a task's statement rolls the task back. The
 * background loops try again by themselves.
 */
@NullMarked
package dev.freshet.view.storage;

import org.jspecify.annotations.NullMarked;
