package dev.freshet.source.postgres;

import static java.util.Objects.requireNonNull;

import dev.freshet.FreshetException;
import dev.freshet.Signal;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.Keys;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.Sql;
import dev.freshet.source.code.CodeWatch;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Visibility;
import dev.freshet.source.publish.SourceAccess;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Answers a publisher from the source's database. It has the source's lock meanwhile, so no wait here is long. */
final class PublisherReads implements SourceAccess {
    private static final int ANSWER_MILLIS = 5_000;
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
    private final Marking marking;
    private @Nullable String statement;
    private long notBefore = System.nanoTime();
    private boolean away;

    private final CodeWatch code;

    PublisherReads(Source source, SourceDatabase remote, Marking marking, CodeWatch code) {
        this.code = code;
        this.source = source;
        this.remote = remote;
        this.marking = marking;
    }

    @Override
    public synchronized Reading read(List<Mirror> mirrors) {
        List<Mirror> known =
                mirrors.stream().filter(mirror -> mirror.catalogued() != null).toList();
        long rest = notBefore - System.nanoTime();
        if (!away || rest <= 0) {
            Signal.sleep(Duration.ofNanos(Math.max(0, rest)));
            try {
                Reading reading = remote.with(session -> read(impatient(session), known));
                away = false;
                return reading;
            } catch (FreshetException error) {
                LoggerFactory.getLogger(PublisherReads.class).debug("The catalog could not be read", error);
                away = true;
                notBefore = System.nanoTime() + RETRY.toNanos();
            }
        }
        return new Reading(
                known.stream().filter(mirror -> !origin(mirror).scripted()).toList(), Map.of(), null);
    }

    @Override
    public <T> T inSnapshot(Function<Snapshot, T> work) {
        return remote.withExpendable(session -> {
            impatient(session)
                    .execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = '100ms'");
            Visibility visibility = Visibility.parse(
                    session.texts("SELECT pg_current_snapshot()").get(0));
            T result = work.apply(new Snapshot() {
                @Override
                public Visibility visibility() {
                    return visibility;
                }

                @Override
                public Optional<TableChange.Marker> mark() {
                    return marking.topicNames().hasMessages() ? Optional.of(remote.mark()) : Optional.empty();
                }

                @Override
                public Supplier<byte @Nullable []> rows(Mirror mirror, Collection<List<String>> keys) {
                    return TableSnapshot.of(session, mirror, TableSnapshot.nameOf(session, mirror), visibility)
                            .rows(Keys.among(mirror, keys));
                }
            });
            session.execute("COMMIT");
            return result;
        });
    }

    private Reading read(Session session, List<Mirror> mirrors) {
        if (statement == null) {
            statement = """
                    SELECT pg_current_snapshot()::text, coalesce(array_agg(root::bigint), '{}'), coalesce(array_agg(version), '{}'),
                      (extract(epoch FROM clock_timestamp() - statement_timestamp()) * 1e9)::bigint,
                        age(xid(pg_snapshot_xmax(pg_current_snapshot())))
                    FROM (SELECT root, %s AS version FROM (%s) stamps GROUP BY root) versions""".formatted(
                            SourceCatalog.VERSION,
                            SourceCatalog.stamps(session, source.publication(), "SELECT unnest((SELECT ?::oid[]))"));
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
                    notBefore = System.nanoTime() + REST_PER_READING * row.getLong(4);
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
        return new Reading(changed, detached(session, changed), unseen);
    }

    private static Map<Long, Long> detached(Session session, List<Mirror> changed) {
        List<Long> members = changed.stream()
                .map(PublisherReads::origin)
                .flatMap(origin -> origin.members().stream().filter(member -> member.oid() != origin.oid()))
                .map(TableOrigin.Member::oid)
                .toList();
        return members.isEmpty()
                ? Map.of()
                : session
                        .query(
                                Sql.of(DETACHED)
                                        .with("members", SourceDatabase.oids(members))
                                        .text(),
                                (row, number) -> Map.entry(row.getLong(1), row.getLong(2)))
                        .stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (first, same) -> first));
    }

    /** The pool gives the connection its own timeout back. */
    private static Session impatient(Session session) {
        return session.call(connection -> {
            connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
            return session;
        });
    }

    private static TableOrigin origin(Mirror mirror) {
        return requireNonNull(mirror.catalogued());
    }
}
