package dev.freshet.source.order;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.plan.bind.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * For a replication slot, which sends one whole transaction after another. A transaction's turn is where its commit ends. The runs of
 * one that is too large for a batch wait in the spill until then. A new connection gets it from its start, and so discards them.
 */
public final class CommitOrder implements Ordering {
    static final int TRANSACTIONS_AT_ONCE = 10_000;

    /** For the batches of a {@link SlotReading}. */
    @Override
    public void place(List<Received> events, Placement placement) {
        List<Received> open = new ArrayList<>();
        for (Received received : events) {
            if (received.event() instanceof Event.End end) {
                Turn turn = Turn.of(requireNonNull(end.position()));
                if (open.isEmpty() || order(open.get(0)).ordinal() > 1) {
                    placement.endings().add(new Placement.Ending(end.transaction(), turn));
                }
                open.forEach(run -> place(
                        new Received(run.event(), run.place(), requireNonNull(end.committedAt())), turn, placement));
                open.clear();
            } else {
                open.add(received);
            }
        }
        open.forEach(run -> place(run, null, placement));
    }

    @Override
    public Decision decide(Progress progress, Facts facts, Scope scope) {
        Decision decision = new Decision();
        facts.oldestTurns(Turn.NEVER, Math.min(TRANSACTIONS_AT_ONCE, scope.most()))
                .ifPresent(turns -> {
                    decision.add(steps -> steps.publish(new Selection.Arrived(turns.last()), (event, verdicts) -> {
                        progress.published =
                                new Position.Lsn(requireNonNull(event.turn()).value());
                        progress.committedAt = Math.max(progress.committedAt, event.producedAt());
                        Markers.in(event).forEach(progress::reach);
                        verdicts.apply(event, progress.published);
                    }));
                    decision.lookAgain(turns.more() ? Decision.Pace.AT_ONCE : Decision.Pace.IDLE);
                });
        return decision;
    }

    @Override
    public Optional<String> waitingFor(Progress progress, Facts facts) {
        return facts.anyWaiting().map(event -> "the rest of the transaction " + event.transaction());
    }

    @Override
    public boolean awaits(KafkaPartition partition, Progress progress, Facts facts) {
        return facts.firstTurn().isEmpty();
    }

    private static void place(Received run, @Nullable Turn turn, Placement placement) {
        placement
                .events()
                .add(new Placement.Placed(
                        run, turn, order(run).ordinal(), order(run).transaction()));
    }

    private static Event.Order order(Received run) {
        return ((Event.Changes) run.event()).order();
    }
}
