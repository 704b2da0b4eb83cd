package dev.freshet.source.kafka.debezium;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.Position;
import dev.freshet.source.kafka.order.DdlDoubts;
import dev.freshet.source.kafka.order.EndOffsetsMark;
import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.StoredEvents;
import dev.freshet.source.order.Transaction;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Merges MySQL's statements, which belong to no transaction, among its transactions by their positions in the binlog.
 *
 * <p>Nothing counts statements, so a transaction and a statement each wait until all that Kafka held when they came is stored.
 * Whichever comes later still gets a warning.
 */
final class BinlogOrder {
    static final String GONE_BACK =
            "MySQL's binlog has gone back, as after RESET BINARY LOGS, a restore, or a failover without GTIDs, so changes may be missing. "
                    + "Have the connector take a new snapshot into empty topics, and reset the source.";

    private static final int STATEMENTS_AT_ONCE = 200;

    /** For an END that was sent before a statement, to another broker. */
    private static final Duration GRACE = Duration.ofMillis(250);

    private static final Pattern GTID = Pattern.compile("(\\p{XDigit}{8}-.+):(\\d{1,18})");

    private final EndOffsetsMark beforeStatement = new EndOffsetsMark(GRACE, null);

    /** Chooses the waiting DDL statements that may be published now, given the transactions that may. */
    List<StoredEvents.Statement> dueStatements(
            List<StoredEvents.Statement> waiting,
            Optional<WholeTransactions.Chosen> chosen,
            int most,
            Progress progress,
            Facts facts,
            Decision decision) {
        if (chosen.isPresent()) {
            return waiting.stream()
                    .takeWhile(statement ->
                            precedes(statement, chosen.get().counted().get(0)))
                    .toList();
        }
        if (waiting.isEmpty() || progress.isSnapshotting() || hasUnpublishedTransaction(progress, facts)) {
            return List.of();
        }

        decision.decideAgain(Decision.Pace.SHORTLY);
        StoredEvents.Statement marked = beforeStatement
                .subject()
                .filter(waiting::contains)
                .map(StoredEvents.Statement.class::cast)
                .orElse(waiting.get(waiting.size() - 1));
        if (!beforeStatement.isPassed(marked, null, facts)) {
            return List.of();
        }
        // What the mark waited for may have been stored after the first questions.
        List<StoredEvents.Statement> stored = waitingStatements(facts, most);
        return hasUnpublishedTransaction(progress, facts)
                ? List.of()
                : stored.stream()
                        .takeWhile(statement ->
                                statement.sentAt() <= marked.sentAt() || statement.position() == marked.position())
                        .toList();
    }

    static List<StoredEvents.Statement> waitingStatements(Facts facts, int most) {
        return facts.statements(Math.min(most, STATEMENTS_AT_ONCE));
    }

    /** Adds to the decision the publishing of these DDL statements. One that comes after later rows has its tables doubted. */
    void publishStatements(
            List<StoredEvents.Statement> due,
            IncrementalRows incremental,
            Progress progress,
            Facts facts,
            Decision decision) {
        Map<String, StoredEvents.Statement> byIdentity =
                due.stream().collect(Collectors.toMap(StoredEvents.Statement::identity, Function.identity()));
        decision.decideAgain(Decision.Pace.AT_ONCE);
        decision.addStep(steps -> steps.publish(
                new Selection.Statements(
                        due.stream().map(StoredEvents.Statement::identity).toList()),
                (event, verdicts) -> {
                    StoredEvents.Statement statement = requireNonNull(byIdentity.get(event.identity()));
                    Progress.BinlogState state = binlogState(progress);

                    boolean behind = state.rows() == Progress.BinlogState.NOT_NOTED
                            || statement.position()
                                    < Math.max(
                                            state.statement(),
                                            lowestPositionAfter(
                                                    state.rows(),
                                                    Math.min(statement.time(), statement.sentAt()),
                                                    progress));
                    boolean late = behind
                            && statement.time() <= progress.committedAt()
                            && statement.position() != state.statement();
                    if (!verdicts.isNew(event)) {
                        return;
                    }
                    if (late) {
                        verdicts.apply(event, Coverage.OVERTAKEN);
                        DdlDoubts.of(event, facts, DoubtCode.DDL_LATE).forEach(verdicts::warn);
                    } else {
                        // One that is behind and yet newer is of a new binlog, which the next transaction will find.
                        verdicts.apply(event, behind ? null : event.position());
                        incremental.noteRemovals(event);
                        progress.noteCommitTime(statement.time());
                        progress.debezium().binlog =
                                new Progress.BinlogState(state.rows(), state.transaction(), statement.position());
                    }
                }));
    }

    /** Publishes the transactions before the first statement that waits, as far as their positions rise. Returns how many. */
    int publish(
            WholeTransactions.Chosen chosen,
            List<StoredEvents.Statement> waiting,
            Progress progress,
            IncrementalRows incremental,
            Decision decision) {
        int size = 0;
        String halt = null;
        for (WholeTransactions.Counted next : chosen.counted()) {
            Progress.BinlogState state = binlogState(progress);
            Transaction transaction = next.transaction();
            Position position = next.held().lastChange();
            boolean back = position != null && hasGoneBack(transaction, position.value(), state, progress);
            if (size > 0 && (back || halt != null || (!waiting.isEmpty() && precedes(waiting.get(0), next)))) {
                break;
            }
            size++;
            if (back) {
                halt = continuesByGtid(state.transaction(), transaction.id()) ? null : GONE_BACK;
                progress.debezium().snapshot =
                        new Progress.SnapshotState(Coverage.OF_EARLIER_LOG.of(), true, true, List.of(), 0);
                decision.addStep(Decision.Steps::forgetCoverage);
            } else if (position != null
                    && position.value() < state.statement()
                    && transaction.committedAt() <= progress.committedAt()) {
                progress.addDoubt(DoubtCode.SOURCE_TRANSACTION_LATE.of());
            }
            progress.debezium().binlog =
                    position == null ? state : new Progress.BinlogState(position.value(), transaction.id(), 0);
        }
        chosen.first(size).publish(progress, incremental, halt, decision);
        return size;
    }

    /** Returns whether a DDL statement came before a transaction. Positions in two servers' binlogs do not compare, so what was both run and sent earlier comes first. */
    private static boolean precedes(StoredEvents.Statement statement, WholeTransactions.Counted next) {
        Transaction transaction = next.transaction();
        Position position = next.held().lastChange();
        int byTime = Long.compare(statement.time(), transaction.committedAt());
        if (byTime != 0
                && transaction.committedAt() > 0
                && !transaction.begunAt().isEmpty()
                && byTime
                        == Long.compare(
                                statement.sentAt(), transaction.begunAt().get(0))) {
            return byTime < 0;
        }
        return position != null
                && statement.position() < position.value()
                && statement.sentAt() <= transaction.endedAt();
    }

    /** Returns whether a transaction's position shows that the binlog has begun anew. */
    private static boolean hasGoneBack(
            Transaction transaction, long position, Progress.BinlogState state, Progress progress) {
        Progress.SnapshotState snapshot = progress.debezium().snapshot;
        return position
                        <= lowestPositionAfter(
                                state.rows(), Math.min(transaction.committedAt(), transaction.endedAt()), progress)
                || (snapshot != null
                        && transaction.endedAt() < snapshot.sentAt()
                        && position > snapshot.snapshot().position());
    }

    /** Returns the binlog position that whatever was run and sent after this time must be past. */
    private static long lowestPositionAfter(long rows, long time, Progress progress) {
        Progress.SnapshotState snapshot = progress.debezium().snapshot;
        return snapshot != null && snapshot.sentAt() > 0 && time > snapshot.sentAt()
                ? Math.max(rows, snapshot.snapshot().position())
                : rows;
    }

    /** Returns whether two transactions' GTIDs show that the second follows the first, as after a failover in which nothing was lost. */
    private static boolean continuesByGtid(String last, String next) {
        Matcher before = GTID.matcher(last);
        Matcher after = GTID.matcher(next);
        return before.matches()
                && after.matches()
                && (!before.group(1).equals(after.group(1))
                        || Long.parseLong(after.group(2)) > Long.parseLong(before.group(2)));
    }

    private static boolean hasUnpublishedTransaction(Progress progress, Facts facts) {
        return !facts.endedAfter(progress.published(), 1).isEmpty();
    }

    private static Progress.BinlogState binlogState(Progress progress) {
        return requireNonNullElse(
                progress.debezium().binlog,
                new Progress.BinlogState(progress.published() == null ? 0 : Progress.BinlogState.NOT_NOTED, "", 0));
    }
}
