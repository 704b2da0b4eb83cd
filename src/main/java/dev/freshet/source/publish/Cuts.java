package dev.freshet.source.publish;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Signal;
import dev.freshet.event.TableChange;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.Progress;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.WantedKeys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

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
 * Where that fails, the publish commits with its gaps. The views that use those columns then wait until the copier has filled them.
 */
@Component
final class Cuts {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration POLL = Duration.ofMillis(5);
    private static final int TRIES = 5;
    private static final int KEYS_AT_ONCE = 500;

    /** The source's tables stay locked while they are fetched. More are left to the copier, which gives way to DDL. */
    private static final int MOST_KEYS = 4_000;

    /** A publish of more events is of a backlog, and far from the source's present. */
    private static final int MOST_EVENTS = 20_000;

    /** One publisher's transaction. */
    interface Publishing {
        /** Publishes up to so many of the source's transactions. With {@code dry}, it only takes them out of the spill. */
        Passed next(int most, boolean dry);

        MirrorWriter writer();
    }

    /** What one decision took. The transactions are in their order. */
    record Passed(long events, Decision.Pace pace, Set<Long> transactions, List<TableChange.Marker> markers) {}

    /** The snapshot is at no place in the log: it sees a commit, and not an earlier one. Another may do. */
    private static final class NoCut extends RuntimeException {
        private static final long serialVersionUID = 1L;

        NoCut() {
            super("No snapshot of the source was at a place in its log", null, false, false);
        }
    }

    private final Database database;
    private final WantedKeys wantedKeys;
    private final Copies copies;
    private final SourceStates states;
    private final DependentViews views;

    /** By source. A stream that is slow must not be made slower by waiting for it in vain. */
    private final Map<Integer, Long> restingUntil = new ConcurrentHashMap<>();

    private final Set<Integer> fetching = ConcurrentHashMap.newKeySet();

    Cuts(Database database, WantedKeys wantedKeys, Copies copies, SourceStates states, DependentViews views) {
        this.database = database;
        this.wantedKeys = wantedKeys;
        this.copies = copies;
        this.states = states;
        this.views = views;
    }

    /** Whether rows are to be fetched after a publish of so many events. */
    boolean isDue(Source source, long events, Publishing publishing) {
        return events > 0
                && events <= MOST_EVENTS
                && restingUntil.getOrDefault(source.id(), System.nanoTime()) - System.nanoTime() <= 0
                && !wanting(source, publishing).isEmpty();
    }

    /** Whether this replica's publisher is waiting for a marker, which the source's reader must therefore go on to store. */
    boolean awaitsStream(Source source) {
        return fetching.contains(source.id());
    }

    /** Returns the number of further events that it has published. */
    long complete(Source source, SourceAccess access, Publishing publishing) {
        fetching.add(source.id());
        try {
            return fetch(source, access, publishing);
        } finally {
            fetching.remove(source.id());
        }
    }

    private long fetch(Source source, SourceAccess access, Publishing publishing) {
        for (int tries = 1; ; tries++) {
            try {
                return database.attempt(() -> {
                    List<Mirror> fetched = new ArrayList<>();
                    long more = access.inSnapshot(snapshot -> cut(source, snapshot, publishing, fetched));
                    if (!access.read(fetched).changed().isEmpty()) {
                        throw new FreshetException(
                                ErrorCode.UNAVAILABLE, "DDL has changed a table while rows were fetched from it.");
                    }
                    return more;
                });
            } catch (RuntimeException error) {
                if (!(error instanceof FreshetException) && SqlErrors.isUnreachable(error)) {
                    throw error;
                }
                if (!(error instanceof NoCut) || tries == TRIES) {
                    LoggerFactory.getLogger(Cuts.class).debug("Rows are left to be fetched later", error);
                    return 0;
                }
            }
        }
    }

    private long cut(Source source, SourceAccess.Snapshot snapshot, Publishing publishing, List<Mirror> fetched) {
        // With no commit positions there is no order to keep, and the stream will bring each row's last change anyway.
        long events = source.options().hasCommitPositions() ? publishSeen(source, snapshot, publishing) : 0;
        fetched.addAll(wanting(source, publishing));
        MirrorWriter writer = publishing.writer();
        for (Mirror mirror : fetched) {
            for (Set<List<String>> keys = wantedKeys.take(mirror.log(), KEYS_AT_ONCE);
                    !keys.isEmpty();
                    keys = wantedKeys.take(mirror.log(), KEYS_AT_ONCE)) {
                writer.replace(mirror, keys, snapshot.rows(mirror, keys));
            }
        }

        return events;
    }

    private long publishSeen(Source source, SourceAccess.Snapshot snapshot, Publishing publishing) {
        TableChange.Marker marker = snapshot.mark().orElseThrow();
        List<Long> ahead = database.tentatively(() -> upTo(source, marker, publishing));
        Set<Long> seen = ahead.stream().takeWhile(snapshot.visibility()::sees).collect(Collectors.toSet());
        if (ahead.stream().skip(seen.size()).anyMatch(snapshot.visibility()::sees)) {
            throw new NoCut();
        }
        long events = 0;
        for (long since = System.nanoTime(); !seen.isEmpty(); ) {
            Passed passed = publishing.next(seen.size(), false);
            if (!seen.containsAll(passed.transactions())) {
                throw new NoCut();
            }
            seen.removeAll(passed.transactions());
            events += passed.events();
            pauseIfIdle(source, passed, since);
        }
        return events;
    }

    private List<Long> upTo(Source source, TableChange.Marker marker, Publishing publishing) {
        Set<Long> transactions = new LinkedHashSet<>();
        for (long since = System.nanoTime(); ; ) {
            Passed passed = publishing.next(Integer.MAX_VALUE, true);
            transactions.addAll(passed.transactions());
            if (passed.markers().contains(marker)) {
                return List.copyOf(transactions);
            }
            pauseIfIdle(source, passed, since);
        }
    }

    private void pauseIfIdle(Source source, Passed passed, long since) {
        if (System.nanoTime() - since > PATIENCE.toNanos()) {
            restingUntil.put(
                    source.id(), System.nanoTime() + PATIENCE.multipliedBy(4).toNanos());
            throw new FreshetException(ErrorCode.UNAVAILABLE, "The stream is too far behind the source.");
        }
        if (passed.events() == 0) {
            Signal.sleep(POLL);
        }
    }

    /** The mirrors that lack values which a view uses, unless their views have to wait anyway. */
    private List<Mirror> wanting(Source source, Publishing publishing) {
        Map<ChangeLog, Set<String>> wanted = wantedKeys.columns();
        if (wanted.isEmpty()) {
            return List.of();
        }
        // A row that is fetched would lack a commit that is published and not yet visible.
        Progress.Notes notes = states.of(source).progress().notes();
        return publishing.writer().mirrors().stream()
                .filter(mirror ->
                        wanted.containsKey(mirror.log()) && notes.invisible().isEmpty())
                .filter(mirror -> !notes.unconfirmed().contains(mirror.log().id())
                        && copies.of(mirror).load() == null
                        && !wantedKeys.exceed(mirror.log(), MOST_KEYS))
                .filter(mirror -> views.uses(mirror.name())
                        .filter(used -> wanted.getOrDefault(mirror.log(), Set.of()).stream()
                                .anyMatch(used.or(WantedKeys.WHOLE_ROW::equals)))
                        .isPresent())
                .toList();
    }
}
