package dev.freshet.source.slot.order;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.StoredEvents;
import dev.freshet.source.order.Turn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * For a replication slot, which sends one whole transaction after another. A transaction's turn is where its commit ends. The runs of
 * one that is too large for a batch wait in the spill until then. A new connection gets it from its start, and so discards them.
 */
public final class CommitOrder {
    static final int TRANSACTIONS_AT_ONCE = 10_000;

    /** Gives each event of a batch its commit's turn. The events of a transaction that has not ended get none, and wait. */
    public static Placement place(List<Received> events) {
        Placement placement = new Placement();
        List<Received> open = new ArrayList<>();
        for (Received received : events) {
            if (received.event() instanceof Event.End end) {
                Turn turn = Turn.of(requireNonNull(end.position()));
                if (open.isEmpty() || orderOf(open.get(0)).ordinal() > 1) {
                    placement.endings().add(new Placement.Ending(end.transaction(), turn));
                }
                open.forEach(run -> placeRun(
                        new Received(run.event(), run.place(), requireNonNull(end.committedAt())), turn, placement));
                open.clear();
            } else {
                open.add(received);
            }
        }
        open.forEach(run -> placeRun(run, null, placement));
        return placement;
    }

    /** Decides to publish the oldest complete transactions, in the order of their commits. */
    public static Decision decide(Progress progress, StoredEvents facts, Decision.Scope scope) {
        Decision decision = new Decision();
        facts.oldestTurns(Turn.NEVER, Math.min(TRANSACTIONS_AT_ONCE, scope.most()))
                .ifPresent(turns -> {
                    decision.addStep(steps -> steps.publish(new Selection.Arrived(turns.last()), (event, verdicts) -> {
                        progress.advanceTo(
                                new Position.Lsn(requireNonNull(event.turn()).value()));
                        progress.noteCommitTime(event.producedAt());
                        event.markers().forEach(progress::noteMarkerReached);
                        verdicts.apply(event, progress.published());
                    }));
                    decision.decideAgain(turns.more() ? Decision.Pace.AT_ONCE : Decision.Pace.IDLE);
                });
        return decision;
    }

    /** Names the transaction whose events are stored only in part, if there is one. */
    public static Optional<String> waitingFor(StoredEvents facts) {
        return facts.anyWaiting().map(event -> "the rest of the transaction " + event.transaction());
    }

    private static void placeRun(Received run, @Nullable Turn turn, Placement placement) {
        placement
                .events()
                .add(new Placement.Placed(
                        run, turn, orderOf(run).ordinal(), orderOf(run).transaction()));
    }

    private static Event.Order orderOf(Received run) {
        return ((Event.Changes) run.event()).order();
    }
}
