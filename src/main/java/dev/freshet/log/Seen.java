package dev.freshet.log;

import dev.freshet.postgres.sql.Sql;
import java.util.List;
import java.util.stream.Stream;

/**
 * A view's position in a log that triggers write: the snapshot of its last task. A count of rows would lose those of a
 * transaction that wrote early and committed late.
 *
 * @param end no transaction from this one on had ended
 * @param running the earlier ones that had not ended either
 */
public record Seen(long end, List<Long> running) {
    /** From the text of a {@code pg_snapshot}, as in {@code 10:20:10,14}. */
    public static Seen parse(String snapshot) {
        List<Long> numbers =
                Stream.of(snapshot.split("[:,]")).map(Long::valueOf).toList();
        return new Seen(numbers.get(1), numbers.subList(2, numbers.size()));
    }

    /** What both have seen. */
    public Seen and(Seen other) {
        long earlier = Math.min(end, other.end);
        return new Seen(
                earlier,
                Stream.concat(running.stream(), other.running.stream())
                        .filter(id -> id < earlier)
                        .distinct()
                        .sorted()
                        .toList());
    }

    /** Every transaction below this one had ended. */
    public long floor() {
        return running.stream().reduce(end, Math::min);
    }

    /** The condition on a log's rows that it has not seen. With both bounds, the planner takes the range for a small one. */
    public String unseen() {
        return "(xid >= '%d' AND xid <= '%d' OR xid = ANY (%s))".formatted(end, Long.MAX_VALUE, runningArray());
    }

    /** The same for the snapshot that a SELECT gives, so that the statement's text does not change with it. */
    public static String unseenBy(String snapshot) {
        return "(xid >= pg_snapshot_xmax((%1$s)) AND xid <= '%2$d' OR xid = ANY (ARRAY(SELECT pg_snapshot_xip((%1$s)))))"
                .formatted(snapshot, Long.MAX_VALUE);
    }

    /** The condition on those that it has seen, from a transaction on. */
    public String seenFrom(long first) {
        return "xid >= '%d' AND xid < '%d' AND xid <> ALL (%s)".formatted(first, end, runningArray());
    }

    private String runningArray() {
        return "'{" + Sql.list(running, String::valueOf) + "}'::xid8[]";
    }
}
