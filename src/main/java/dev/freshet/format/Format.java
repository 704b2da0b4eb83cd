package dev.freshet.format;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Doubt;
import dev.freshet.event.Event;
import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A wire format. It reads records into events, and values into PostgreSQL's input syntax; what it cannot read, it
 * refuses with a {@code FreshetException}. {@link #decode} is called by one thread at a time.
 */
public interface Format {
    /** What a format needs of a Kafka record. */
    interface Message {
        String topic();

        byte @Nullable [] key();

        byte[] value();

        byte @Nullable [] header(String name);
    }

    /** Reads one column's values, none of which is NULL or absent. */
    interface ValueReader {
        @Nullable
        String read(Value value);
    }

    List<Event> decode(Message message);

    /** For a record with no value, which is not to be asked for one. */
    default List<Event> tombstone(Message message) {
        return List.of();
    }

    /** Adds what the configuration says of a column. */
    default Shape.Field described(TableName mirror, Shape.Field field) {
        return field;
    }

    /** Whether DDL may spell a column's name with other capitals. */
    default boolean ignoresColumnCase() {
        return false;
    }

    /** Whether MySQL's DDL and its rows may spell one table's name with different capitals. */
    default boolean mayFoldTableNames() {
        return false;
    }

    /** Which of a column's values, as read, may be all that the producer has left of another. Null if none may. */
    default @Nullable Predicate<@Nullable String> suspect(Shape.Field field, ColumnDefinition column) {
        return null;
    }

    /** How a column that is made from this field differs from the source's, if the field shows that. */
    default @Nullable Doubt mismatch(Shape.Field field) {
        return null;
    }

    /** Whether a table can be made from its first row, with no DDL before it. */
    default boolean rowsDescribeTables() {
        return true;
    }

    /** How well a column's values survive the stream. */
    enum Fidelity {
        EXACT,
        /** In an update, NULL may stand for a large value that has not changed. */
        NULL_MAY_HIDE,
        /** A value that comes as a JSON object equals the source's, and may be spelt otherwise: 1.5 for 1.50. */
        RESPELT,
        LOSSY
    }

    default Fidelity fidelity(Shape.Field field, ColumnDefinition column) {
        return Fidelity.EXACT;
    }

    ValueReader reader(Shape.Field field, ColumnDefinition column);
}
