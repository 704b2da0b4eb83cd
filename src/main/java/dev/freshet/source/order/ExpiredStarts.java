package dev.freshet.source.order;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * The topics whose first records had expired before the source read them. Nothing tells which tables those records were of. So each mirror
 * is doubted when it gets its first row from such a topic, however late that is, unless it is settled by then.
 *
 * @param foundAt when each topic was found to lack its start, in milliseconds
 * @param settled by the id of a mirror's log, the time of the last finding for which that mirror has been doubted or is known to be whole
 */
public record ExpiredStarts(
        @JsonProperty("foundAt") Map<String, Long> foundAt,
        @JsonProperty("settled") Map<Integer, Long> settled) {
    public static final ExpiredStarts NONE = new ExpiredStarts(Map.of(), Map.of());

    public boolean isEmpty() {
        return foundAt.isEmpty();
    }

    /** Adds a finding. It is later than every other, even if the clock has gone back, so no mirror is settled for it yet. */
    public ExpiredStarts withTopics(Collection<String> topics, long now) {
        long at = Math.max(now, lastFoundAt() + 1);
        Map<String, Long> found = new TreeMap<>(foundAt);
        topics.forEach(topic -> found.put(topic, at));
        return new ExpiredStarts(found, settled);
    }

    /** Notes that the findings so far no longer concern a mirror. */
    public ExpiredStarts withSettled(int log) {
        if (isEmpty()) {
            return this;
        }
        Map<Integer, Long> all = new TreeMap<>(settled);
        all.put(log, lastFoundAt());
        return new ExpiredStarts(foundAt, all);
    }

    /** Returns whether a row from this topic shows that a mirror may lack earlier ones, and that is not settled yet. */
    public boolean concerns(String topic, int log) {
        return foundAt.getOrDefault(topic, 0L) > settled.getOrDefault(log, 0L);
    }

    /** Returns whether a topic was found to lack its start at this time or later. */
    public boolean wasFoundAfter(String topic, long millis) {
        return foundAt.containsKey(topic) && foundAt.get(topic) >= millis;
    }

    /** Returns whether all that has expired was sent before this time. */
    public boolean areBefore(long millis) {
        return lastFoundAt() < millis;
    }

    /** Returns a topic of the latest finding, which concerns every mirror that any finding does. There must be one. */
    public String lastFoundTopic() {
        return Collections.max(foundAt.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    private long lastFoundAt() {
        return foundAt.values().stream().mapToLong(Long::longValue).max().orElse(0);
    }
}
