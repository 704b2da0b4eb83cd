package dev.freshet.source.order;

import static java.util.Objects.requireNonNull;

import java.util.List;

/** Some of the spill's events, in the order in which they apply. */
public sealed interface Selection {
    /** Each kind says by what its events are sorted. */
    interface Visitor<R> {
        /** Selects the complete events up to a turn, sorted by turn and then by ordinal. */
        R arrived(Turn last);

        /** Selects TiCDC's events up to a turn, sorted by turn, ordinal and identity, so that duplicates lie side by side. DDL keeps the order in which it was sent. */
        R committed(Turn last);

        /** Selects the events of these transactions, sorted by transaction, ordinal and the time of sending. */
        R transactions(List<Transaction> transactions);

        /** Selects the events of one transaction that was numbered anew, sorted by position, the connector's run and ordinal. */
        R renumbered(Transaction transaction);

        /** Selects the replayed events of published transactions. One past the END's position is of a later transaction with the same id, and is left out. */
        R leftovers(List<Transaction> published);

        /** Selects MySQL's DDL statements with these identities, in the order given. */
        R statements(List<String> identities);
    }

    <R> R accept(Visitor<R> visitor);

    /** Returns a key that is the same for the events that must be published together. */
    default String unitOf(SpilledEvent event) {
        return event.turn() == null
                ? requireNonNull(event.transaction())
                : Long.toString(event.turn().value());
    }

    record Arrived(Turn last) implements Selection {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.arrived(last);
        }
    }

    record Committed(Turn last) implements Selection {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.committed(last);
        }
    }

    record Transactions(List<Transaction> transactions) implements Selection {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.transactions(transactions);
        }
    }

    record Renumbered(Transaction transaction) implements Selection {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.renumbered(transaction);
        }
    }

    record Statements(List<String> identities) implements Selection {
        /** What stands for their transaction in the spill. */
        public static final String WAITING = "statements";

        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.statements(identities);
        }

        @Override
        public String unitOf(SpilledEvent event) {
            return requireNonNull(event.identity());
        }
    }

    record Leftovers(List<Transaction> published) implements Selection {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.leftovers(published);
        }

        /** Returns one key for all events. None of them is applied, so nothing is gained by stopping short of one at fault. */
        @Override
        public String unitOf(SpilledEvent event) {
            return "";
        }
    }
}
