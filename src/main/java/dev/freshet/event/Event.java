package dev.freshet.event;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What one record of a stream says: changes, or something about their order. */
public sealed interface Event {
    /** Each way of ordering a stream has one, and so says what every kind of event means to it. */
    /** Each stream has only some kinds of events, so a visitor ignores those that it does not override. */
    interface Visitor {
        void changes(Changes event);

        default void commit(Commit event) {}

        default void abort(Abort event) {}

        default void begin(Begin event) {}

        default void end(End event) {}

        default void tableGone(TableGone event) {}

        default void watermark(Watermark event) {}
    }

    void accept(Visitor visitor);

    /**
     * Changes that apply together, in order. There may be none, in a record that only counts toward its transaction.
     *
     * @param statement the DDL that they were read from, to quote in an error
     */
    record Changes(
            List<Change> changes, Order order, @Nullable String statement) implements Event {
        public Changes(List<Change> changes, Order order) {
            this(changes, order, null);
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.changes(this);
        }

        public static Changes of(Change change, Order order) {
            return new Changes(List.of(change), order);
        }
    }

    /**
     * Where changes stand in their stream, as far as it says.
     *
     * @param ordinal their place within the transaction; for a statement, its time at the source
     * @param position the commit position; for Debezium, which gives that with END, the change's own
     * @param identity the same in a replayed copy, and different in any other change of the same commit
     * @param collection the name under which the transaction's END counts it, if it is a table's
     */
    record Order(
            @Nullable String transaction,
            long ordinal,
            @Nullable Position position,
            @Nullable UUID identity,
            @Nullable String collection) {
        public Order(@Nullable String transaction, long ordinal, @Nullable Position position, @Nullable UUID identity) {
            this(transaction, ordinal, position, identity, null);
        }

        /** Whether Debezium's END counts it. One that is not counted may still name its transaction. */
        public boolean isCounted() {
            return transaction != null && ordinal > 0;
        }

        /** For what MySQL does outside any transaction: DDL, and truncates. */
        public static Order statement(Position position, long time, UUID identity) {
            return new Order(null, time, position, identity);
        }

        public boolean isStatement() {
            return transaction == null && position instanceof Position.Binlog;
        }

        public static final Order ARRIVAL = new Order(null, 0, null, null);

        /** Of a delete that is needed only if compaction has removed the record before it. */
        public static final Order TOMBSTONE = new Order(null, -1, null, null);

        /** Of the tables of a snapshot, which go before all rows. */
        public static final Order AHEAD = new Order(null, -2, null, null);

        // The ordinals of one TiCDC commit. A key change's insert is deferred until every delete is through.
        public static final long DELETES = 0;
        public static final long UPDATES = 1;
        public static final long INSERTS = 2;
        public static final long DDL = 3;
    }

    /** Releases the events of a transaction that went before it on the same Kafka partition. */
    record Commit(String transaction) implements Event {
        @Override
        public void accept(Visitor visitor) {
            visitor.commit(this);
        }
    }

    record Abort(String transaction) implements Event {
        @Override
        public void accept(Visitor visitor) {
            visitor.abort(this);
        }
    }

    record Begin(String transaction) implements Event {
        @Override
        public void accept(Visitor visitor) {
            visitor.begin(this);
        }
    }

    /**
     * Closes a transaction of Debezium's, whose events travel on other topics and may yet come; or one of a replication slot, which counts nothing.
     *
     * @param position the commit position, where the producer has one
     * @param tables how many events each table had, by the source's name for it
     * @param messages how many events were logical messages
     */
    record End(
            String transaction,
            @Nullable Position position,
            Map<String, Long> tables,
            long messages,
            @Nullable Long committedAt)
            implements Event {
        @Override
        public void accept(Visitor visitor) {
            visitor.end(this);
        }
    }

    /**
     * A table was dropped or renamed at this commit position, so its topic may get no more watermarks.
     *
     * @param anyTopic for a dropped database, which is announced on another topic than its tables'
     */
    record TableGone(Position.CommitTs position, boolean anyTopic) implements Event {
        @Override
        public void accept(Visitor visitor) {
            visitor.tableGone(this);
        }
    }

    /** Everything below this commit position has been sent to this Kafka partition. */
    record Watermark(Position.CommitTs position) implements Event {
        @Override
        public void accept(Visitor visitor) {
            visitor.watermark(this);
        }
    }
}
