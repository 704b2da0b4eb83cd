/** Consumers, what the brokers say of topics, and the stored cursors. */
@NullMarked
package dev.freshet.source.kafka;

import org.jspecify.annotations.NullMarked;
