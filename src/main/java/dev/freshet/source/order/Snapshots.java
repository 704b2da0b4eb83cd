package dev.freshet.source.order;

import dev.freshet.event.Change;
import dev.freshet.event.RowChange;
import dev.freshet.event.SnapshotMark;
import dev.freshet.postgres.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Publishes the events that are complete on arrival, and follows the snapshots among them. A snapshot's {@code last} row may be read
 * before others, which lie in other Kafka partitions. So it is finished only once all that Kafka had by then is published.
 */
public final class Snapshots {
    private final ReadMark mark;

    Snapshots(@Nullable String transactionTopic) {
        this.mark = new ReadMark(Duration.ZERO, transactionTopic);
    }

    /** Returns whether the decision now leaves no such event behind, and begins no snapshot. */
    boolean publishArrived(Progress progress, Facts facts, int most, Review review, Decision decision) {
        Progress.SnapshotState state = progress.snapshot;
        boolean ending = state != null && state.sent() && !state.finished();
        // The mark first: a row that is stored between the two questions would be in neither answer.
        boolean read = state != null
                && ending
                && mark.isPassed(state.snapshot(), state.snapshot().takenAt(), facts);
        Optional<Facts.Turns> turns = facts.oldestTurns(Turn.NEVER, most);
        boolean clear =
                turns.filter(found -> found.more() || found.snapshotRows()).isEmpty();
        if (state != null && read && clear) {
            finish(state, progress, facts, decision);
        }
        turns.ifPresent(found ->
                decision.add(steps -> steps.publish(new Selection.Arrived(found.last()), (event, verdicts) -> {
                    event.changes().forEach(change -> note(change, progress));
                    review.judge(event, verdicts);
                })));
        decision.lookAgain(
                read || !clear ? Decision.Pace.AT_ONCE : ending ? Decision.Pace.SHORTLY : Decision.Pace.IDLE);
        return clear;
    }

    /** The stream has gone on, so the producer has sent all of its snapshot. */
    static void noteSent(Progress progress) {
        Progress.SnapshotState known = progress.snapshot;
        if (known != null && !known.sent()) {
            progress.snapshot = new Progress.SnapshotState(known.snapshot(), true, false, known.earlier());
        }
    }

    private static void note(Change change, Progress progress) {
        RowChange.Snapshot of = change instanceof RowChange row ? row.snapshot() : null;
        Progress.SnapshotState known = progress.snapshot;
        if (of == null || (known != null && of.equals(known.snapshot()))) {
            return;
        }
        if (known == null || (known.finished() && of.isAfter(known.snapshot()))) {
            progress.snapshot = new Progress.SnapshotState(of, of.last(), false, List.of());
        } else if (of.isAfter(known.snapshot())) {
            progress.snapshot =
                    new Progress.SnapshotState(of, of.last(), false, with(known.earlier(), known.snapshot()));
        } else if (known.snapshot().isAfter(of)) {
            progress.snapshot = new Progress.SnapshotState(
                    known.snapshot(), known.sent(), known.finished(), with(known.earlier(), of));
        } else if (of.last()) {
            progress.snapshot = new Progress.SnapshotState(of, true, known.finished(), known.earlier());
        }
    }

    private static List<RowChange.Snapshot> with(List<RowChange.Snapshot> earlier, RowChange.Snapshot one) {
        return earlier.contains(one)
                ? earlier
                : Stream.concat(earlier.stream(), Stream.of(one)).toList();
    }

    /** Whether rows of it have come, and its last one has not. A finished one may be followed by a snapshot of a few tables only. */
    private static boolean wasAbandoned(RowChange.Snapshot snapshot, List<RowChange.Snapshot> earlier) {
        List<RowChange.Snapshot> seen = earlier.stream()
                .filter(old -> !old.isAfter(snapshot) && !snapshot.isAfter(old))
                .toList();
        return !seen.isEmpty() && seen.stream().noneMatch(RowChange.Snapshot::last);
    }

    private void finish(Progress.SnapshotState state, Progress progress, Facts facts, Decision decision) {
        for (Facts.Table table : facts.tables()) {
            RowChange.Snapshot own = table.coverage().snapshot() == null
                    ? null
                    : table.coverage().snapshot().of();
            if (own != null && wasAbandoned(own, state.earlier())) {
                // A table that is empty by now sent no row to say that it starts over.
                decision.add(steps -> steps.startOver(table.name(), new SnapshotMark(state.snapshot(), true, false)));
                // Or the earlier one did end, with a row of a table that the source leaves out.
                decision.add(steps -> steps.warn(new Doubt(
                        table.name(),
                        "A snapshot began before the last one was seen to end, and brought no row of the table, which is now empty here. If it has rows at the source, load it.",
                        false)));
            } else if (own != null
                    && (progress.published != null || state.snapshot().isAfter(own))) {
                decision.add(steps ->
                        steps.warn(doubtOfSecond(table.name(), state.snapshot().isAfter(own))));
            }
        }
        progress.snapshot = new Progress.SnapshotState(state.snapshot(), true, true, List.of());
        mark.lift();
    }

    /** A snapshot in mid-stream may follow a gap, or be taken at a later moment than its position says. */
    private static Doubt doubtOfSecond(TableName table, boolean leftOut) {
        return leftOut
                ? new Doubt(
                        table,
                        "A new snapshot brought no row of the table. If it is empty at the source, its rows here are old.",
                        false)
                : new Doubt(
                        table, "A snapshot in mid-stream may have doubled rows that were written while it ran.", true);
    }
}
