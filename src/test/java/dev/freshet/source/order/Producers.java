package dev.freshet.source.order;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Change;
import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.TableChange;
import dev.freshet.event.Value;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.rig.History;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** What each producer may send for one history, with its replays and restarts, in the order of sending. */
final class Producers {
    static final String TRANSACTIONS = "p.transaction";

    /** With no event, it only makes the partition. {@code unreadable} marks a record that an operator will have to skip. */
    record Send(KafkaPartition partition, Event event, boolean unreadable, UUID key) {
        Send(KafkaPartition partition, Event event, boolean unreadable) {
            this(partition, event, unreadable, null);
        }
    }

    /** The first server's binlog is so far ahead of the second's, or behind it. */
    static final long OTHER_LOG = 10_000;

    private static final long SOURCE_TIME = 1_000_000_000;

    final List<Send> sends = new ArrayList<>();

    /** The commits that a snapshot stands for, and that are not streamed. */
    int snapshotted;

    /** The table of which a record is lost, if any. */
    String damaged;

    /** Whether a row comes on a partition that is made after a watermark has passed the row. */
    boolean late;

    /** Whether the keyed table's topic is compacted, and whether the connector sent anything twice. */
    boolean compacted;

    boolean replays;
    boolean failsOver;

    /** What is added to each position, for MySQL. */
    private long log;

    private final List<History.Commit> commits;
    private final Random random;
    private int partitions = 1;

    Producers(List<History.Commit> commits, Random random) {
        this.commits = commits;
        this.random = random;
    }

    /** On one partition, with the rows of the next transaction and of aborted ones in between. */
    void freshetJson() {
        KafkaPartition only = new KafkaPartition("t", 0);
        Deque<Change> early = new ArrayDeque<>(changes(commits.get(0)));
        for (int at = 0; at < commits.size(); at++) {
            Deque<Change> own = early;
            early = new ArrayDeque<>(at + 1 < commits.size() ? changes(commits.get(at + 1)) : List.of());
            while (!own.isEmpty()) {
                boolean next = !early.isEmpty() && random.nextInt(3) == 0;
                send(
                        only,
                        Event.Changes.of(
                                (next ? early : own).remove(),
                                new Event.Order("t" + (next ? at + 1 : at), 0, null, null)));
                if (random.nextInt(8) == 0) {
                    send(
                            only,
                            Event.Changes.of(
                                    row("bag", null, List.of(99, 99), null),
                                    new Event.Order("aborted", 0, null, null)));
                }
            }
            send(only, new Event.Commit("t" + at));
            if (at == commits.size() - 1 || random.nextBoolean()) {
                send(only, new Event.Abort("aborted"));
            }
        }
    }

    /** Between two watermarks each table sends its own commits in order, so commitTs goes back and forth in a partition. */
    void ticdc() {
        List<List<Send>> dealt = new ArrayList<>();
        List<Send> held = new ArrayList<>();
        send(new KafkaPartition("t", 0), null);
        for (int at = 0, replays = 2; at < commits.size(); at++) {
            if (at == dealt.size()) {
                if (random.nextInt(4) == 0) {
                    send(new KafkaPartition("t", partitions++), null);
                }
                dealt.add(asTicdc(commits.get(at)));
            }
            held.addAll(dealt.get(at));
            boolean last = at == commits.size() - 1;
            if (last || random.nextBoolean()) {
                held.sort(Comparator.comparing(send ->
                        ((Event.Changes) send.event()).changes().get(0).table().table()));
                boolean crash = replays > 0 && random.nextInt(4) == 0;
                int sent = crash ? random.nextInt(held.size() + 1) : held.size();
                sends.addAll(held.subList(0, sent));
                long oldest = held.stream()
                        .mapToLong(send -> ((Event.Changes) send.event())
                                .order()
                                .position()
                                .value())
                        .min()
                        .orElse(commits.get(at).position());
                held.clear();
                for (int partition = 0; partition < partitions && !crash; partition++) {
                    if (last || random.nextInt(4) > 0) {
                        send(
                                new KafkaPartition("t", partition),
                                new Event.Watermark(
                                        new Position.CommitTs(commits.get(at).position() + 1)));
                    }
                }
                replays -= crash ? 1 : 0;
                at = crash ? Math.max(-1, (int) (oldest / 100) - 2 - random.nextInt(3)) : at;
            }
        }
        late = random.nextInt(20) == 0;
        if (late) {
            KafkaPartition made = new KafkaPartition("late", 0);
            send(
                    made,
                    Event.Changes.of(
                            row("bag", null, List.of(99, 99), null),
                            new Event.Order(null, 2, new Position.CommitTs(1), null)));
            send(
                    made,
                    new Event.Watermark(new Position.CommitTs(
                            commits.get(commits.size() - 1).position() + 1)));
        }
    }

    /** A restart sends a transaction again from its first row, or from a later one under new numbers. */
    void debezium(boolean compactedTopic) {
        compacted = compactedTopic;
        if (random.nextInt(3) == 0) {
            snapshots();
        }
        List<List<Long>> positions = commits.stream().map(this::changePositions).toList();
        int from = 0;
        for (int at = snapshotted, restarts = 2; at < commits.size(); at++) {
            List<Send> records = asDebezium(at, from, positions.get(at));
            boolean crash = restarts > 0 && random.nextInt(5) == 0;
            int sent = crash ? random.nextInt(records.size() + 1) : records.size();
            sends.addAll(records.subList(0, sent));
            int stored = crash ? from + Math.max(0, sent - 1) : 0;
            from = 0;
            if (crash) {
                restarts--;
                replays = true;
                int resumed = Math.max(snapshotted, at - random.nextInt(3));
                List<Long> own = positions.get(resumed);
                int skipped = own.isEmpty()
                        ? 0
                        : random.nextInt(resumed == at ? Math.min(stored, own.size() - 1) + 1 : own.size());
                from = own.isEmpty() || compacted || random.nextBoolean() ? 0 : own.indexOf(own.get(skipped));
                at = resumed - 1;
            }
        }
        int victim = random.nextInt(sends.size() * 6);
        if (!compacted
                && victim < sends.size()
                && sends.get(victim).event() instanceof Event.Changes changes
                && changes.order().transaction() != null) {
            damaged = changes.changes().get(0).table().table();
            sends.set(victim, new Send(sends.get(victim).partition(), changes, true));
        }
    }

    /** Truncates go to any topic. After a restart the connector may read another server, which has the same GTIDs at other positions. */
    void mysql() {
        failsOver = random.nextInt(3) == 0;
        log = failsOver ? OTHER_LOG : 0;
        if (random.nextInt(3) == 0) {
            snapshots();
        }
        KafkaPartition ends = new KafkaPartition(TRANSACTIONS, 0);
        boolean streamed = false;
        for (int at = snapshotted, restarts = 2; at < commits.size(); at++) {
            History.Commit commit = commits.get(at);
            List<Send> records = new ArrayList<>();
            long time = SOURCE_TIME + at;
            if (commit.truncated() != null) {
                records.add(new Send(
                        List.of(ends, new KafkaPartition("p", 0), new KafkaPartition("p.shop." + commit.truncated(), 0))
                                .get(random.nextInt(3)),
                        Event.Changes.of(
                                truncate(commit),
                                Event.Order.statement(
                                        new Position.Binlog(log + commit.position() - 50), time, new UUID(7, at))),
                        false));
            } else {
                String id = "3e11fa47-71ca:" + (at + 1);
                records.add(new Send(ends, new Event.Begin(id), false));
                Map<String, Long> counts = new HashMap<>();
                for (Change change : changes(commit)) {
                    counts.merge(change.table().toString(), 1L, Long::sum);
                    Event.Order order = new Event.Order(
                            id,
                            records.size(),
                            new Position.Binlog(log + commit.position() - 50 + records.size()),
                            identity(change),
                            change.table().toString());
                    records.add(new Send(
                            new KafkaPartition("p." + change.table(), random.nextInt(2)),
                            Event.Changes.of(change, order),
                            false));
                }
                records.add(new Send(ends, new Event.End(id, null, counts, 0, time), false));
            }
            boolean crash = restarts > 0 && random.nextInt(4) == 0;
            sends.addAll(records.subList(0, crash ? random.nextInt(records.size() + 1) : records.size()));
            if (crash) {
                restarts--;
                log = failsOver && streamed && log == OTHER_LOG ? 2 * OTHER_LOG * random.nextInt(2) : log;
                at = Math.max(snapshotted, at - random.nextInt(3)) - 1;
            }
            streamed |= !crash && !commit.rows().isEmpty();
        }
    }

    private void snapshots() {
        int taken = random.nextInt(Math.min(3, commits.size() - 1));
        if (commits.get(taken).state().isEmpty()) {
            return;
        }
        if (!compacted && random.nextBoolean()) {
            History.Commit earlier = commits.get(random.nextInt(taken + 1));
            snapshot(
                    earlier,
                    1,
                    earlier.state().isEmpty()
                            ? 0
                            : random.nextInt(earlier.state().size()));
        }
        snapshot(commits.get(taken), 2, commits.get(taken).state().size());
        snapshotted = taken + 1;
    }

    private void snapshot(History.Commit at, int attempt, int rows) {
        for (int number = 0; number < rows; number++) {
            String[] parts = at.state().get(number).substring(1).split("[,)]", -1);
            RowChange.Snapshot of = new RowChange.Snapshot(
                    log + at.position(), attempt, number == at.state().size() - 1);
            RowChange row = row(parts[0], null, List.of(Integer.valueOf(parts[1]), Integer.valueOf(parts[2])), of);
            sends.add(keyed(new KafkaPartition("p.shop." + parts[0], random.nextInt(3)), row, Event.Order.ARRIVAL));
        }
    }

    /** Rows of one COPY share a position. */
    private List<Long> changePositions(History.Commit commit) {
        List<Long> positions = new ArrayList<>();
        for (int left = asSent(commit).size(); left > 0; left--) {
            positions.add(
                    positions.isEmpty()
                            ? commit.position() - 50
                            : positions.get(positions.size() - 1) + (random.nextInt(4) == 0 ? 0 : 1));
        }
        return positions;
    }

    private List<Send> asDebezium(int number, int from, List<Long> positions) {
        partitions += partitions < 3 && random.nextInt(3) == 0 ? 1 : 0;
        String id = String.valueOf(number);
        KafkaPartition ends = new KafkaPartition(TRANSACTIONS, 0);
        List<Send> records = new ArrayList<>(List.of(new Send(ends, new Event.Begin(id), false)));
        Map<String, Long> counts = new HashMap<>();
        List<Change> changes = asSent(commits.get(number));
        for (int at = from; at < changes.size(); at++) {
            Change change = changes.get(at);
            String table = change instanceof RowChange ? change.table().toString() : null;
            counts.merge(table, 1L, Long::sum);
            Event.Order order =
                    new Event.Order(id, at - from + 1, new Position.Lsn(positions.get(at)), identity(change), table);
            KafkaPartition partition = table == null
                    ? new KafkaPartition("p.message", 0)
                    : new KafkaPartition("p." + table, random.nextInt(partitions));
            records.add(keyed(partition, change, order));
            if (records.get(records.size() - 1).key() != null && ((RowChange) change).kind() == RowChange.Kind.DELETE) {
                records.add(keyed(partition, change, Event.Order.TOMBSTONE));
            }
        }
        long messages = requireNonNullElse(counts.remove(null), 0L);
        records.add(new Send(
                ends,
                new Event.End(id, new Position.Lsn(commits.get(number).position()), counts, messages, (long) number),
                false));
        return records;
    }

    /** On a compacted topic, each key keeps to one partition. */
    private Send keyed(KafkaPartition partition, Change change, Event.Order order) {
        if (!compacted
                || !(change instanceof RowChange row)
                || !row.table().table().equals("keyed")) {
            return new Send(partition, Event.Changes.of(change, order), false);
        }
        int id = Integer.parseInt(
                (row.after().isEmpty() ? row.before() : row.after()).get(0).text());
        return new Send(
                new KafkaPartition(partition.topic(), id % 2), Event.Changes.of(change, order), false, new UUID(0, id));
    }

    /** A change of key is a delete and an insert, where keys count. */
    private List<Change> asSent(History.Commit commit) {
        return changes(commit).stream()
                .flatMap(change -> compacted
                                && change instanceof RowChange row
                                && row.kind() == RowChange.Kind.UPDATE
                                && !row.before().get(0).equals(row.after().get(0))
                        ? Stream.of(
                                new RowChange(RowChange.Kind.DELETE, row.shape(), row.before(), List.of()),
                                new RowChange(RowChange.Kind.INSERT, row.shape(), List.of(), row.after()))
                        : Stream.of(change))
                .toList();
    }

    private List<Send> asTicdc(History.Commit commit) {
        List<Send> records = new ArrayList<>();
        BiConsumer<Change, Event.Order> add = (change, order) -> records.add(
                new Send(new KafkaPartition("t", random.nextInt(partitions)), Event.Changes.of(change, order), false));
        Position position = new Position.CommitTs(commit.position());
        for (History.RowEvent event : commit.rows()) {
            LongFunction<Event.Order> order = phase -> new Event.Order(
                    null, phase, position, event.table().equals("bag") ? new UUID(phase, event.rowId()) : null);
            boolean split = event.before() == null
                    || event.after() == null
                    || !event.before().get(0).equals(event.after().get(0));
            if (!split) {
                add.accept(row(event.table(), event.before(), event.after(), null), order.apply(Event.Order.UPDATES));
            }
            if (split && event.before() != null) {
                add.accept(row(event.table(), event.before(), null, null), order.apply(Event.Order.DELETES));
            }
            if (split && event.after() != null) {
                add.accept(row(event.table(), null, event.after(), null), order.apply(Event.Order.INSERTS));
            }
        }
        if (commit.truncated() != null) {
            add.accept(truncate(commit), new Event.Order(null, Event.Order.DDL, position, new UUID(9, 9)));
        }
        Collections.shuffle(records, random);
        return records;
    }

    private void send(KafkaPartition partition, Event event) {
        sends.add(new Send(partition, event, false));
    }

    static List<Change> changes(History.Commit commit) {
        List<Change> changes = new ArrayList<>();
        commit.rows().forEach(event -> changes.add(row(event.table(), event.before(), event.after(), null)));
        if (commit.truncated() != null) {
            changes.add(truncate(commit));
        }
        return changes;
    }

    private static Change truncate(History.Commit commit) {
        return new TableChange.RemoveRows(new TableName("shop", commit.truncated()), "low", null, false, false);
    }

    private static UUID identity(Change change) {
        return change instanceof RowChange row
                ? new UUID(
                        row.table().hashCode(),
                        (row.before().stream().map(Value::text).toList() + ""
                                        + row.after().stream().map(Value::text).toList())
                                .hashCode())
                : new UUID(0, 0);
    }

    private static RowChange row(String table, List<Integer> before, List<Integer> after, RowChange.Snapshot snapshot) {
        Shape shape =
                new Shape(new TableName("shop", table), List.of(), table.equals("keyed") ? List.of("id") : List.of());
        RowChange.Kind kind =
                before == null ? RowChange.Kind.INSERT : after == null ? RowChange.Kind.DELETE : RowChange.Kind.UPDATE;
        return new RowChange(kind, shape, image(before), image(after), snapshot);
    }

    private static List<Value> image(List<Integer> row) {
        return row == null
                ? List.of()
                : List.of(
                        Value.json(row.get(0).toString()), Value.json(row.get(1).toString()));
    }
}
