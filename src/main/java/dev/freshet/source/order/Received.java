package dev.freshet.source.order;

import dev.freshet.event.Event;

/** An event, with the place of its record and the time at which the producer sent it. */
public record Received(Event event, KafkaPlace place, long producedAt) {}
