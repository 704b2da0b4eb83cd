package dev.freshet.source.kafka.order;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Event;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import lombok.Getter;
import org.jspecify.annotations.Nullable;

/** The placement of one poll from Kafka, with the cursors and the Debezium transactions that it changes. */
public final class PollPlacement extends Placement {
    /** What earlier polls have stored. */
    public interface Earlier {
        /** Gives out a turn after that of every event stored so far from this listener's partitions. */
        Turn nextTurn();

        /** Returns those of these transactions whose events wait in the spill. */
        Set<String> withWaitingEvents(Collection<String> transactions);

        /** Returns what the transaction topic has said of these transactions so far, by their ids. */
        Map<String, Transaction> transactions(Collection<String> ids);
    }

    public final Earlier earlier;
    /** The cursors as they are to be stored after the poll. */
    @Getter
    private final Map<KafkaPartition, Cursor> cursors;
    /** The transactions that the poll has begun or ended, by their ids. */
    @Getter
    private final Map<String, Transaction> transactions = new TreeMap<>();

    /** It needs a cursor for each partition of the poll. */
    public PollPlacement(Earlier earlier, Map<KafkaPartition, Cursor> cursors) {
        this.earlier = earlier;
        this.cursors = new HashMap<>(cursors);
    }

    /** Places an event that is complete as it comes, by giving it the next turn. */
    public void onArrival(Received received, Event.Order order, @Nullable String transaction) {
        Turn turn =
                order.equals(Event.Order.AHEAD) ? Turn.ahead(received.place().offset()) : earlier.nextTurn();
        events().add(new Placed(received, turn, Math.min(order.ordinal(), 0), transaction));
    }

    /** Returns the cursor of an event's partition, as the events placed so far have left it. */
    public Cursor cursorOf(Received received) {
        return requireNonNull(cursors.get(received.kafkaPlace().kafkaPartition()));
    }

    public void moveCursor(Received received, UnaryOperator<Cursor> change) {
        cursors.put(received.kafkaPlace().kafkaPartition(), change.apply(cursorOf(received)));
    }
}
