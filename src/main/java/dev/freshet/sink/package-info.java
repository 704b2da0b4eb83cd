/**
 * Sends views to Kafka topics. A round that fails is stored for the view's report and tried again, and what Kafka may have got of it is read
 * back first. No task waits for it.
 */
@NullMarked
package dev.freshet.sink;

import org.jspecify.annotations.NullMarked;
