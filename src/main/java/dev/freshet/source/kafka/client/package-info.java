/** Kafka's consumers and admin client, set up as the service needs them. A broker that does not answer throws {@code UNAVAILABLE}, which callers try again. */
@NullMarked
package dev.freshet.source.kafka.client;

import org.jspecify.annotations.NullMarked;
