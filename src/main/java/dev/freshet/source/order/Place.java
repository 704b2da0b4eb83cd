package dev.freshet.source.order;

/** Where an event stands in its stream, by which it can be found again. */
public sealed interface Place permits KafkaPlace, Place.InLog {
    long offset();

    /** The position in PostgreSQL's write-ahead log at which the event's transaction committed. */
    record InLog(long offset) implements Place {}
}
