package dev.freshet.source.order;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import lombok.Getter;
import org.jspecify.annotations.Nullable;

/** Where the events of one batch go in the order of publishing. All of it commits with the reader's position, or none. */
public class Placement {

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

        public SpilledEvent toSpilledEvent() {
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

    @Getter
    private final List<Placed> events = new ArrayList<>();
    /** The waiting transactions that this batch ends or drops. That is done before its events are stored. */
    @Getter
    private final List<Ending> endings = new ArrayList<>();
}
