package dev.freshet.refresh;

import dev.freshet.view.InputState;
import dev.freshet.view.Pending;

/**
 * AUTO's choice between the delta and recomputing. It goes by the share of each input that has changed, never by timings,
 * which an idle or a busy hour would make misleading.
 */
final class DeltaCost {
    /** Below this many changes the delta is quick whatever their share. */
    private static final long ALWAYS_CHEAP = 10_000;
    /** Logged rows for each stored row from which recomputing is taken to be cheaper. An estimate, not a measurement. */
    private static final double BREAK_EVEN = 0.5;

    private DeltaCost() {}

    static boolean isTooLarge(Pending pending) {
        long changes = pending.inputs().stream().mapToLong(pending::count).sum();
        long stored = pending.inputs().stream().mapToLong(InputState::rows).sum();
        return changes > ALWAYS_CHEAP && changes > BREAK_EVEN * stored;
    }
}
