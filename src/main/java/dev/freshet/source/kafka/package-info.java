/**
 * Reads a source's Kafka topics. {@link TopicListener} polls, and {@link KafkaIntake} stores each poll with its cursors. After any failure the
 * listener goes back to the stored cursors, so nothing is lost or stored twice. A record that cannot be decoded halts the source, or becomes a
 * dead letter.
 */
@NullMarked
package dev.freshet.source.kafka;

import org.jspecify.annotations.NullMarked;
