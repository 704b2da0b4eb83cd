package dev.freshet.source.order;

import dev.freshet.event.Position;
import dev.freshet.event.SnapshotMark;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** What one transaction of a publisher does, step by step, and how soon there may be more. */
public final class Decision {
    /** About how many events one publish takes, unless one transaction has more. */
    public static final int EVENTS_AT_ONCE = 50_000;

    /**
     * How much one decision may cover.
     *
     * @param most how many of the source's transactions: fewer than all, where a later one is known to be at fault
     * @param thorough whether somebody waits for everything to be done, so that nothing may be put off
     */
    public record Scope(int most, boolean thorough) {}

    public enum Pace {
        AT_ONCE,
        /** There will be work shortly, with no further record. */
        SHORTLY,
        /** Not until a listener stores something. */
        IDLE
    }

    /** The steps. A publisher carries each out in SQL. */
    public interface Steps {
        /** Takes events out of the spill, and does with each what the review says. */
        void publish(Selection selection, Review review);

        /** Empties a mirror, which from now on stands for this snapshot. */
        void startOver(TableName table, SnapshotMark snapshot);

        /** Stores a doubt with a table's mirror. */
        void warn(OrderDoubt doubt);

        /** Forgets the positions of all mirrors' snapshots and loads, which say nothing once the source's log has begun anew. */
        void forgetCoverage();

        /** Stores the records of published transactions of which more rows may still come. */
        void keep(List<Transaction> transactions);

        /** Deletes the records of published transactions that are no longer needed. */
        void forget(List<Transaction> transactions);

        /** Forgets the published transactions that no replay will reach back to. */
        void forgetOld(Position published);
    }

    private final List<Consumer<Steps>> steps = new ArrayList<>();
    private Pace pace = Pace.IDLE;

    /** Runs the decision's steps in their order. */
    public void carryOut(Steps publisher) {
        steps.forEach(step -> step.accept(publisher));
    }

    /** Returns how soon the publisher should decide again. */
    public Pace pace() {
        return pace;
    }

    public void addStep(Consumer<Steps> step) {
        steps.add(step);
    }

    /** Asks for the next decision to come at least this soon. */
    public void decideAgain(Pace soon) {
        pace = soon.compareTo(pace) < 0 ? soon : pace;
    }
}
