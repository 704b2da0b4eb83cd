/**
 * The ordering of streams that have no order across Kafka partitions, whose events apply as they arrive. It is pure. Replayed DDL that would
 * swap rows back halts the source.
 */
@NullMarked
package dev.freshet.source.kafka.arrival;

import org.jspecify.annotations.NullMarked;
