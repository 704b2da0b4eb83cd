package dev.freshet.source.order;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.event.Change;
import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.rig.History;
import dev.freshet.source.slot.order.CommitOrder;
import dev.freshet.source.slot.order.SlotPosition;
import dev.freshet.source.slot.order.SlotReading;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A replication slot on one history, and its reader. Connections break in the middle of a transaction, a store fails or loses its answer,
 * the source forgets what was confirmed, and it is restored to a log with other transactions.
 */
final class SimulatedSlot {
    private final List<History.Commit> commits;
    private final Random random;
    private final Simulation.Plant plant;
    private final MemorySpill spill;

    /** Each position that the slot has had. */
    private final List<Long> confirmed = new ArrayList<>(List.of(0L));

    private final Deque<Runnable> unsent = new ArrayDeque<>();
    private SlotPosition stored = SlotPosition.at(0);
    private SlotReading reading;

    /** The transactions past this position are not those that were first sent. */
    private long restoredAt = Long.MAX_VALUE;

    /** Whether any of the first ones is stored. */
    private boolean ahead;

    /** Whether the reader has found that out. */
    boolean diverged;

    SimulatedSlot(List<History.Commit> commits, Random random, Simulation.Plant plant, MemorySpill spill) {
        this.commits = commits;
        this.random = random;
        this.plant = plant;
        this.spill = spill;
    }

    boolean hasMore() {
        return !diverged
                && (ahead || stored.stored() < commits.get(commits.size() - 1).position());
    }

    void step() {
        int choice = random.nextInt(200);
        try {
            if (diverged) {
                return;
            } else if (reading == null) {
                connect();
            } else if (choice < 150 && !unsent.isEmpty()) {
                unsent.remove().run();
            } else if (choice < 196) {
                store();
            } else if (choice < 199) {
                reading = null;
            } else {
                crash();
            }
        } catch (SlotReading.Diverged noticed) {
            assertThat(restoredAt).as("a log that was taken for another").isNotEqualTo(Long.MAX_VALUE);
            diverged = true;
        }
    }

    private void connect() {
        spill.removeIf(row -> row.turn() == null && plant != Simulation.Plant.PART_OF_A_TRANSACTION_STAYS);
        long from = confirmed.get(confirmed.size() - 1);
        SlotReading fresh = new SlotReading(stored, from);
        reading = fresh;
        unsent.clear();
        for (History.Commit commit : commits) {
            long end = commit.position();
            if (end > from) {
                String id = (end > restoredAt ? "9" : "") + end;
                unsent.add(() -> fresh.add(new Event.Begin(id)));
                for (Change change : Producers.changes(commit)) {
                    unsent.add(() -> fresh.add(
                            Event.Changes.of(change, new Event.Order(id, 0, new Position.Lsn(end - 1), null))));
                    unsent.add(() -> fresh.idleAt(end - 1));
                }
                unsent.add(() -> fresh.add(new Event.End(id, new Position.Lsn(end), Map.of(), 0, end)));
                unsent.add(() -> fresh.idleAt(end + 50));
            }
        }
    }

    private void store() {
        SlotReading.Batch batch = reading.takeBatch();
        boolean fails = random.nextInt(40) == 0;
        if (!fails) {
            assertThat(ahead && !batch.position().equals(stored))
                    .as("it has gone on in another log")
                    .isFalse();
            Placement placement = CommitOrder.place(batch.events());
            spill.store(placement);
            stored = batch.position();
        }
        if (reading.continuesStoredLog()
                && (fails ? plant == Simulation.Plant.CONFIRMED_BEFORE_IT_IS_STORED : random.nextBoolean())) {
            confirmed.add(batch.position().stored());
        }
        reading = fails || random.nextInt(40) == 0 ? null : reading;
    }

    private void crash() {
        reading = null;
        if (restoredAt == Long.MAX_VALUE) {
            confirmed
                    .subList(1 + random.nextInt(confirmed.size()), confirmed.size())
                    .clear();
            if (random.nextInt(3) == 0) {
                restoredAt = confirmed.get(confirmed.size() - 1) + random.nextInt(200);
                ahead = stored.lastEnd() > restoredAt;
            }
        }
    }
}
