package dev.freshet.refresh.run;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.delta.Delta;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.storage.StoredRows;
import dev.freshet.view.storage.UnappliedChanges;

/**
 * AUTO's choice between the delta and recomputing. It goes by numbers of rows, never by timings, which an idle or a busy
 * hour would make misleading. The unit of cost is a recomputation's reading of one input row; the weights come from the
 * benchmark's part {@code auto}.
 */
final class DeltaCost {
    /** Below this many changes the delta is quick whatever their share. */
    private static final long ALWAYS_CHEAP = 10_000;

    private static final double STORING_A_ROW = 4;
    private static final double TAKING_A_CHANGE = 4;
    private static final double REREADING_FOR_A_CHANGE = 6;
    private static final double CHANGING_A_ROW = 4;

    private DeltaCost() {}

    static boolean isTooLarge(PlannedView planned, UnappliedChanges unapplied, StoredRows rows) {
        Delta delta = requireNonNull(planned.plan().delta());
        double changes = Math.max(
                (double) unapplied.inputs().stream().mapToLong(unapplied::count).sum(),
                delta.expectedChanges(unapplied::volume));
        if (changes <= ALWAYS_CHEAP) {
            return false;
        }
        double read = Math.max(
                1, unapplied.inputs().stream().mapToLong(unapplied::rows).sum());
        double stored = rows.size();
        double perChange =
                TAKING_A_CHANGE + (delta.rereads() ? REREADING_FOR_A_CHANGE : 0) + CHANGING_A_ROW * stored / read;
        return changes * perChange > read + STORING_A_ROW * stored;
    }
}
