/**
 * When tasks run: the scheduler, the queue and the history. A task whose replica dies is closed as abandoned, and its view is found to be
 * behind again. A view whose tasks fail is tried with a growing delay.
 */
@NullMarked
package dev.freshet.refresh.queue;

import org.jspecify.annotations.NullMarked;
