package dev.freshet.source.backfill;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.TableChange;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorKeys;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Signal;
import dev.freshet.source.catalog.PostgresStream;
import dev.freshet.source.catalog.TableVersions;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.connection.SourceSession;
import dev.freshet.source.connection.Visibility;
import dev.freshet.source.order.Progress;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.publish.ValueFetcher;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.WantedKeys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/**
 * Fetches what the stream did not bring within the publish that lacked it, so that no view sees the gap or has to wait.
 *
 * <p>A value can only be fetched as it is now, and the mirrors stand at an earlier commit. So they are first brought to the very moment
 * of the fetch:
 *
 * <pre>
 * the log      1   2   3   4   5   marker
 * published    1   2               a value of 2 is missing
 * a snapshot   1   2   3   4       is taken, and then the marker is sent
 * published    1   2   3   4       and the rows are fetched in that snapshot; 5 waits for the next publish
 * </pre>
 *
 * Where that fails, the publish commits with its gaps. The views that use those columns then wait until the backfiller has filled them.
 */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
@Slf4j
final class InlineFetcher implements ValueFetcher {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration POLL = Duration.ofMillis(5);
    private static final int TRIES = 5;
    private static final int KEYS_AT_ONCE = 500;

    /** The source's tables stay locked while they are fetched. More are left to the backfiller, which gives way to DDL. */
    private static final int MOST_KEYS = 4_000;

    /** A publish of more events is of a backlog, and far from the source's present. */
    private static final int MOST_EVENTS = 20_000;

    /** The snapshot is at no place in the log: it sees a commit, and not an earlier one. It rolls the try back, and another may do. */
    private static final class NoCut extends RuntimeException {

        NoCut() {
            super("No snapshot of the source was at a place in its log", null, false, false);
        }
    }

    private final Source source;
    private final SourceStore store;
    private final SourceDatabase remote;
    private final PostgresStream stream;
    private final TableVersions versions;
    private final Database database;
    private final WantedKeys wantedKeys;
    private final Backfills backfills;
    private final DependentViews views;

    /** A stream that is slow must not be made slower by waiting for it in vain. */
    private volatile Deadline nextTry = Deadline.now();

    private volatile boolean fetching;

    @Override
    public boolean isDue(long events) {
        return events > 0
                && events <= MOST_EVENTS
                && nextTry.hasPassed()
                && !mirrorsLackingValues().isEmpty();
    }

    @Override
    public boolean awaitsStream() {
        return fetching;
    }

    @Override
    public long fetch(Publishing publishing) {
        fetching = true;
        try {
            for (int tries = 1; ; tries++) {
                try {
                    return database.callUnderSavepoint(() -> fetchOnce(publishing));
                } catch (RuntimeException error) {
                    if (!(error instanceof FreshetException) && SqlErrors.isUnreachable(error)) {
                        throw error;
                    }
                    if (!(error instanceof NoCut) || tries == TRIES) {
                        log.debug("Rows are left to be fetched later", error);
                        return 0;
                    }
                }
            }
        } finally {
            fetching = false;
        }
    }

    /** Takes a snapshot of the source, publishes all that it sees, and fetches the rows in it. Returns the number of events published. */
    private long fetchOnce(Publishing publishing) {
        List<Mirror> fetched = new ArrayList<>();
        long events = remote.withDisposableSession(session -> {
            session.withShortTimeout()
                    .execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = '100ms'");
            Visibility snapshot = Visibility.parse(
                    session.texts("SELECT pg_current_snapshot()").get(0));
            // With no commit positions there is no order to keep, and the stream will bring each row's last change
            // anyway.
            long published = source.changeOrigin().hasCommitPositions() ? publishUpTo(snapshot, publishing) : 0;
            fetched.addAll(mirrorsLackingValues());
            fetched.forEach(mirror -> fetchWantedRows(mirror, session, snapshot));
            session.execute("COMMIT");
            return published;
        });
        // A table is locked only once rows are read from it, so DDL may have come between that and the snapshot.
        if (!versions.read(fetched).changed().isEmpty()) {
            throw ErrorCode.UNAVAILABLE.error("DDL has changed a table while rows were fetched from it.");
        }
        return events;
    }

    /** Replaces the mirror's rows that lack values with those that the source has in the snapshot. */
    private void fetchWantedRows(Mirror mirror, SourceSession session, Visibility snapshot) {
        TableSnapshot table = TableSnapshot.of(session, mirror, TableSnapshot.currentNameOf(session, mirror), snapshot);
        Set<List<String>> keys = wantedKeys.take(mirror.log(), KEYS_AT_ONCE);
        while (!keys.isEmpty()) {
            store.writer().replace(mirror, keys, table.rows(MirrorKeys.amongCondition(mirror, keys)));
            keys = wantedKeys.take(mirror.log(), KEYS_AT_ONCE);
        }
    }

    /** Publishes exactly the transactions that the snapshot sees, and returns the number of their events. */
    private long publishUpTo(Visibility snapshot, Publishing publishing) {
        if (!stream.topicNames().hasMessages()) {
            throw ErrorCode.UNAVAILABLE.error("No marker comes through the stream.");
        }
        TableChange.Marker marker = remote.sendMarker();
        Predicate<String> isSeen = transaction -> snapshot.sees(Long.parseLong(transaction));
        List<String> ahead = database.callAndRollBack(() -> transactionsBefore(marker, publishing));
        Set<String> seen = ahead.stream().takeWhile(isSeen).collect(Collectors.toSet());
        if (ahead.stream().skip(seen.size()).anyMatch(isSeen)) {
            throw new NoCut();
        }
        long events = 0;
        for (Deadline end = Deadline.in(PATIENCE); !seen.isEmpty(); ) {
            Published next = publishing.next(seen.size(), false);
            if (!seen.containsAll(next.transactions())) {
                throw new NoCut();
            }
            seen.removeAll(next.transactions());
            events += next.events();
            pauseIfIdle(next, end);
        }
        return events;
    }

    /** Lists the transactions that the stream brings before the marker, in their order. It takes them out of the spill, so the caller rolls back. */
    private List<String> transactionsBefore(TableChange.Marker marker, Publishing publishing) {
        Set<String> transactions = new LinkedHashSet<>();
        for (Deadline end = Deadline.in(PATIENCE); ; ) {
            Published next = publishing.next(Integer.MAX_VALUE, true);
            transactions.addAll(next.transactions());
            if (next.markers().contains(marker)) {
                return List.copyOf(transactions);
            }
            pauseIfIdle(next, end);
        }
    }

    /** Sleeps briefly if nothing was published. Past the deadline it gives the fetch up, and no other is tried for a while. */
    private void pauseIfIdle(Published last, Deadline end) {
        if (end.hasPassed()) {
            nextTry = Deadline.in(PATIENCE.multipliedBy(4));
            throw ErrorCode.UNAVAILABLE.error("The stream is too far behind the source.");
        }
        if (last.events() == 0) {
            Signal.sleep(POLL);
        }
    }

    /** Returns the mirrors that lack values which a view uses, unless their views have to wait anyway. */
    private List<Mirror> mirrorsLackingValues() {
        Map<ChangeLog, Set<String>> wanted = wantedKeys.wantedColumnsByLog();
        if (wanted.isEmpty()) {
            return List.of();
        }
        // A row that is fetched would lack a commit that is published and not yet visible.
        Progress.Notes notes = store.state().progress().notes();
        return store.mirrors().stream()
                .filter(mirror ->
                        wanted.containsKey(mirror.log()) && notes.invisible().isEmpty())
                .filter(mirror -> !notes.unconfirmed().contains(mirror.log().id())
                        && backfills.of(mirror).loadCause() == null
                        && !wantedKeys.hasMoreThan(mirror.log(), MOST_KEYS))
                .filter(mirror -> views.usedColumns(mirror.name())
                        .filter(used -> wanted.getOrDefault(mirror.log(), Set.of()).stream()
                                .anyMatch(used.or(WantedKeys.WHOLE_ROW::equals)))
                        .isPresent())
                .toList();
    }
}
