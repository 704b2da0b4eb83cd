package dev.freshet.source.kafka.debezium;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Event;
import dev.freshet.source.kafka.order.PollPlacement;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Transaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Knows a skipped row of Debezium's when it is sent again, mended. Its transaction was published without it, and has no second END, so it
 * would wait for ever. It applies as it comes. Later changes to the row may have gone before it, so its dead letter goes on warning.
 */
public final class ResentRows {
    private static final Pattern BLOCK = Pattern.compile("\"transaction\"\\s*:\\s*\\{([^{}]*)");
    private static final Pattern ID = Pattern.compile("\"id\"\\s*:\\s*\"(?:(\\d+):\\d+|([^\"]+))\"");
    private static final Pattern ORDINAL = Pattern.compile("\"total_order\"\\s*:\\s*(\\d+)");

    private final Map<String, KafkaPlace> skipped = new HashMap<>();

    /** The records may be no JSON at all, which is why they were skipped. */
    public ResentRows(Map<KafkaPlace, String> letters) {
        letters.forEach((place, record) -> BLOCK.matcher(record).results().forEach(block -> {
            Matcher id = ID.matcher(block.group(1));
            Matcher ordinal = ORDINAL.matcher(block.group(1));
            if (id.find() && ordinal.find()) {
                skipped.put(requireNonNullElse(id.group(1), id.group(2)) + " " + ordinal.group(1), place);
            }
        }));
    }

    /**
     * Frees the mended rows among a poll's events from their transactions, and returns the places of the records that they mend.
     * A row stays with a transaction that is still to be published, or that a restarted connector has begun to send again.
     */
    public List<KafkaPlace> releaseFromTransactions(
            List<Received> events, PollPlacement.Earlier earlier, Supplier<Progress> progress) {
        List<KafkaPlace> mended = new ArrayList<>();
        for (int at = 0; at < events.size() && !skipped.isEmpty(); at++) {
            if (events.get(at).event() instanceof Event.Changes event) {
                String id = String.valueOf(event.order().transaction());
                KafkaPlace letter = skipped.remove(id + " " + event.order().ordinal());
                if (letter != null
                        && events.stream().noneMatch(other -> other.event().equals(new Event.Begin(id)))
                        && earlier.transactions(Set.of(Transaction.storableId(id))).values().stream()
                                .noneMatch(known -> known.end() == null
                                        || known.repeated()
                                        || known.position()
                                                .isAfter(progress.get().published()))) {
                    events.set(at, events.get(at).withEvent(new Event.Changes(event.changes(), Event.Order.ARRIVAL)));
                    mended.add(letter);
                }
            }
        }
        return mended;
    }
}
