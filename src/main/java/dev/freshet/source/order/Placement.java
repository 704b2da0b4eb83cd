package dev.freshet.source.order;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Where the events of one poll go. All of it commits with the poll's cursors, or none. */
public final class Placement {
    /** What earlier polls have left. */
    public interface Earlier {
        /** After the turn of every event stored so far from this listener's partitions. */
        Turn nextTurn();

        /** Those of these transactions whose events wait in the spill. */
        Set<String> withWaitingEvents(Collection<String> transactions);

        Map<String, Transaction> transactions(Collection<String> ids);
    }

    /** With no turn, the event waits for its transaction. {@code ordinal} orders the events of one turn or transaction. */
    public record Placed(
            Received received,
            @Nullable Turn turn,
            long ordinal,
            @Nullable String transaction) {
        public Event.Changes event() {
            return (Event.Changes) received.event();
        }

        public boolean removesRows() {
            return event().changes().stream().anyMatch(TableChange::removesRows);
        }

        public boolean isOfSnapshot() {
            return event().changes().stream()
                    .anyMatch(change -> change instanceof RowChange row && row.snapshot() != null);
        }

        public SpilledEvent spilled() {
            Event.Order order = event().order();
            return new SpilledEvent(
                    turn,
                    transaction,
                    ordinal,
                    Position.ofStored(Position.toStored(order.position())),
                    Objects.toString(order.identity(), null),
                    received.place(),
                    received.producedAt(),
                    received.key(),
                    event().changes(),
                    event().statement());
        }
    }

    /** The events that earlier polls stored for a transaction get this turn. With none, they go. */
    public record Ending(String transaction, @Nullable Turn turn) {}

    final Earlier earlier;
    private final Map<KafkaPartition, Cursor> cursors;
    private final List<Placed> events = new ArrayList<>();
    private final List<Ending> endings = new ArrayList<>();
    private final Map<String, Transaction> transactions = new TreeMap<>();

    /** It needs a cursor for each partition of the poll. */
    public Placement(Earlier earlier, Map<KafkaPartition, Cursor> cursors) {
        this.earlier = earlier;
        this.cursors = new HashMap<>(cursors);
    }

    public Map<KafkaPartition, Cursor> cursors() {
        return cursors;
    }

    public List<Placed> events() {
        return events;
    }

    /** To be carried out before the events are stored. */
    public List<Ending> endings() {
        return endings;
    }

    /** By id. */
    public Map<String, Transaction> transactions() {
        return transactions;
    }

    /** For an event that is complete as it comes. */
    void onArrival(Received received, Event.Order order, @Nullable String transaction) {
        Turn turn =
                order.equals(Event.Order.AHEAD) ? Turn.ahead(received.place().offset()) : earlier.nextTurn();
        events.add(new Placed(received, turn, Math.min(order.ordinal(), 0), transaction));
    }

    Cursor cursorOf(Received received) {
        return requireNonNull(cursors.get(received.place().kafkaPartition()));
    }

    void moveCursor(Received received, UnaryOperator<Cursor> change) {
        cursors.put(received.place().kafkaPartition(), change.apply(cursorOf(received)));
    }
}
