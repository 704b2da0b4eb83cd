package dev.freshet.source.order;

import dev.freshet.event.Event;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** An event, with the place of its record, the time at which the producer sent it, and a digest of its key. */
public record Received(
        Event event, Place place, long producedAt, @Nullable UUID key) {
    public Received(Event event, Place place, long producedAt) {
        this(event, place, producedAt, null);
    }

    /** Returns its place, for code that handles only events from Kafka. */
    public KafkaPlace kafkaPlace() {
        return (KafkaPlace) place;
    }

    public Received withEvent(Event other) {
        return new Received(other, place, producedAt, key);
    }
}
