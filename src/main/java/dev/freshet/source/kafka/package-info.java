/** Reads Kafka into the spill, and keeps the cursors. */
@NullMarked
package dev.freshet.source.kafka;

import org.jspecify.annotations.NullMarked;
