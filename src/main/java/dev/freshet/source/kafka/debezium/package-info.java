/**
 * The ordering of Debezium's stream, by the counts on its transaction topic. It is pure. A transaction that lacks events waits. A log that has
 * gone back halts the source, and DDL that comes late doubts its tables.
 */
@NullMarked
package dev.freshet.source.kafka.debezium;

import org.jspecify.annotations.NullMarked;
