/** When tasks run: the scheduler, the queue and the history. */
@NullMarked
package dev.freshet.refresh.queue;

import org.jspecify.annotations.NullMarked;
