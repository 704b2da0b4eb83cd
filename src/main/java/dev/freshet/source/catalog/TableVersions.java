package dev.freshet.source.catalog;

import static java.util.Objects.requireNonNull;

import dev.freshet.FreshetException;
import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Signal;
import dev.freshet.source.code.CodeWatch;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.connection.SourceSession;
import dev.freshet.source.connection.Visibility;
import dev.freshet.source.parts.PerSource;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Asks the source which tables have had DDL since their mirrors were fitted. The caller holds the source's lock, so no wait here is long. */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
@Slf4j
public final class TableVersions {
    /**
     * The answer at one moment.
     *
     * @param changed the mirrors whose tables have had DDL since they were fitted
     * @param detached by its oid, each partition of those that has left its table, with the transaction that detached it, or 0 if it is dropped
     * @param unseen whether a committed transaction is still to become visible, and so may hold DDL that this answer lacks. It is
     *     null if the source did not answer. Every table whose DDL only the catalog shows then counts as changed.
     */
    public record Reading(
            List<Mirror> changed,
            Map<Long, Long> detached,
            @Nullable LongPredicate unseen) {
        /** Returns the ids of the changed mirrors' logs. */
        public List<Integer> changedLogs() {
            return changed.stream().map(mirror -> mirror.log().id()).toList();
        }
    }

    private static final Duration RETRY = Duration.ofSeconds(5);

    /** With thousands of tables a reading takes a while. The source spends at most a fifth of one core on them. */
    private static final int REST_PER_READING = 4;

    private static final String DETACHED = """
            SELECT member::bigint, coalesce((
              -- A detach writes these rows, and a truncate or a rename does not.
              SELECT min(xmin::text::bigint) FROM pg_attribute WHERE attrelid = member AND attnum > 0 AND NOT attisdropped), 0)
            FROM unnest(${members}) member WHERE NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = member)""";

    private final Source source;
    private final SourceDatabase remote;
    private final CodeWatch code;
    private @Nullable String statement;
    private Deadline nextReading = Deadline.now();
    private boolean away;

    /** Reads the versions of the mirrors' tables from the source. After a failure, it does not try again for a while. */
    public synchronized Reading read(List<Mirror> mirrors) {
        List<Mirror> known =
                mirrors.stream().filter(mirror -> mirror.catalogued() != null).toList();
        if (!away || nextReading.hasPassed()) {
            Signal.sleep(nextReading.remaining());
            try {
                Reading reading = remote.withSession(session -> queryVersions(session.withShortTimeout(), known));
                away = false;
                return reading;
            } catch (FreshetException error) {
                log.debug("The catalog could not be read", error);
                away = true;
                nextReading = Deadline.in(RETRY);
            }
        }
        return new Reading(
                known.stream().filter(mirror -> !origin(mirror).scripted()).toList(), Map.of(), null);
    }

    private Reading queryVersions(SourceSession session, List<Mirror> mirrors) {
        if (statement == null) {
            statement = """
                    SELECT pg_current_snapshot()::text, coalesce(array_agg(root::bigint), '{}'), coalesce(array_agg(version), '{}'),
                      (extract(epoch FROM clock_timestamp() - statement_timestamp()) * 1e9)::bigint,
                        age(xid(pg_snapshot_xmax(pg_current_snapshot())))
                    FROM (SELECT root, %s AS version FROM (%s) stamps GROUP BY root) versions""".formatted(
                            SourceCatalog.VERSION,
                            SourceCatalog.stampsQuery(
                                    session, source.changeOrigin().publication(), "SELECT unnest((SELECT ?::oid[]))"));
        }
        Map<Long, Long> versions = new HashMap<>();
        LongPredicate unseen = session.call(connection -> {
            try (PreparedStatement prepared = connection.prepareStatement(statement)) {
                prepared.setString(
                        1,
                        "{"
                                + Sql.list(
                                        mirrors,
                                        mirror -> String.valueOf(origin(mirror).oid())) + "}");
                try (ResultSet row = prepared.executeQuery()) {
                    row.next();
                    Long[] roots = (Long[]) row.getArray(2).getArray();
                    Long[] found = (Long[]) row.getArray(3).getArray();
                    IntStream.range(0, roots.length).forEach(at -> versions.put(roots[at], found[at]));
                    nextReading = Deadline.in(Duration.ofNanos(REST_PER_READING * row.getLong(4)));
                    Visibility visibility = Visibility.parse(row.getString(1));
                    // An id that this server has not given out yet is that of a server before it.
                    Visibility begun = new Visibility(visibility.xmax() + row.getInt(5), Set.of());
                    return (LongPredicate) transaction -> begun.sees(transaction) && !visibility.sees(transaction);
                }
            }
        });
        boolean codeChanged =
                code.hasChanged(source, select -> session.texts(select).get(0));
        List<Mirror> changed = mirrors.stream()
                .filter(mirror -> codeChanged
                        || !Objects.equals(
                                versions.get(origin(mirror).oid()),
                                origin(mirror).version()))
                .toList();
        return new Reading(changed, readDetachedPartitions(session, changed), unseen);
    }

    /** Asks the source which partitions of these mirrors have left their tables, and by which transaction. */
    private static Map<Long, Long> readDetachedPartitions(SourceSession session, List<Mirror> changed) {
        List<Long> members = changed.stream()
                .map(TableVersions::origin)
                .flatMap(origin -> origin.members().stream().filter(member -> member.oid() != origin.oid()))
                .map(TableOrigin.Member::oid)
                .toList();
        return members.isEmpty()
                ? Map.of()
                : session
                        .query(
                                Sql.of(DETACHED)
                                        .with("members", SourceDatabase.oidArrayLiteral(members))
                                        .text(),
                                (row, number) -> Map.entry(row.getLong(1), row.getLong(2)))
                        .stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (first, same) -> first));
    }

    /** Returns what the catalog has said of a mirror's table, which must have been read. */
    private static TableOrigin origin(Mirror mirror) {
        return requireNonNull(mirror.catalogued());
    }
}
