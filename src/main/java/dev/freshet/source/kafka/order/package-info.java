/**
 * What the orderings of Kafka's streams share. It is pure; docs/ordering.md draws each ordering. A record that lacks what it is ordered by
 * throws {@code BAD_RECORD}. Any later fault is a verdict, which halts the source or doubts a table.
 */
@NullMarked
package dev.freshet.source.kafka.order;

import org.jspecify.annotations.NullMarked;
