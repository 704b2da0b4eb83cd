/**
 * Threads and time: loops, signals, deadlines and the one back-off rule. A loop logs its step's first failure, and tries again with a growing
 * delay. An {@code Error}, such as a full heap, fails the liveness probe instead.
 */
@NullMarked
package dev.freshet.runtime;

import org.jspecify.annotations.NullMarked;
