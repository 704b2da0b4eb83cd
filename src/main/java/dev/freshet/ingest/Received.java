package dev.freshet.ingest;

import dev.freshet.event.Event;

/** An event, with the place of its record and the time at which the producer sent it. */
record Received(Event event, Place place, long producedAt) {}
