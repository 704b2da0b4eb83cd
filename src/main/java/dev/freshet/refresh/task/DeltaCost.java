package dev.freshet.refresh.task;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.plan.delta.Delta;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.UnappliedChanges;
import java.util.function.LongSupplier;

/**
 * AUTO's choice between the delta and recomputing. Once it has seen a large delta of the view, it goes by what the view's own tasks took.
 * Until then it goes by numbers of rows, with weights from the benchmark's part {@code auto}.
 *
 * @param changes about how many changed rows the busiest rule gets
 * @param inputRows those of all of the view's inputs
 * @param rereads whether a change makes a rule read rows that have not changed
 */
record DeltaCost(double changes, double inputRows, boolean rereads, Baseline.Costs measured) {
    /** Below this many changes the delta is quick whatever their share, and its time says nothing of a large one's. */
    private static final long ALWAYS_CHEAP = 10_000;

    /** These are in a recomputation's readings of one input row. */
    private static final double STORING_A_ROW = 4;

    private static final double TAKING_A_CHANGE = 4;
    private static final double REREADING_FOR_A_CHANGE = 6;
    private static final double CHANGING_A_ROW = 4;

    /** The query alone is taken to need this share of a build's time, until that has been tried. */
    private static final double QUERY_SHARE_OF_BUILD = 0.25;

    static DeltaCost of(Delta delta, UnappliedChanges unapplied, Baseline.Costs measured) {
        return new DeltaCost(
                Math.max((double) unapplied.count(), delta.expectedChanges(unapplied::volume)),
                Math.max(1, (double)
                        unapplied.inputs().stream().mapToLong(unapplied::rows).sum()),
                delta.rereads(),
                measured);
    }

    /** Returns whether recomputing is likely to be quicker than the delta. {@code storedRows} are those of the view and its hidden tables. */
    boolean isTooLarge(LongSupplier storedRows) {
        if (changes <= ALWAYS_CHEAP) {
            return false;
        }
        Double perChange = measured.millisPerChange();
        Double build = measured.buildMillis();
        if (perChange != null && build != null) {
            return changes * perChange > requireNonNullElse(measured.queryMillis(), build * QUERY_SHARE_OF_BUILD);
        }
        double stored = (double) storedRows.getAsLong();
        return changes
                        * (TAKING_A_CHANGE
                                + (rereads ? REREADING_FOR_A_CHANGE : 0)
                                + CHANGING_A_ROW * stored / inputRows)
                > inputRows + STORING_A_ROW * stored;
    }

    /** Returns the view's costs after a delta that took so long. The mean with the last measure keeps one busy moment from deciding. */
    Baseline.Costs afterDelta(double millis) {
        double perChange = millis / changes;
        return changes <= ALWAYS_CHEAP
                ? measured
                : new Baseline.Costs(
                        measured.buildMillis(),
                        measured.queryMillis(),
                        (perChange + requireNonNullElse(measured.millisPerChange(), perChange)) / 2);
    }
}
