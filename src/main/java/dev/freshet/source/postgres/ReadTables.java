package dev.freshet.source.postgres;

import dev.freshet.format.TableRules;
import dev.freshet.format.pgoutput.Pgoutput;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.function.SingletonSupplier;

/** Which of a source's tables the service reads. In its own database that is never one that it writes. */
final class ReadTables {
    private final Source source;
    private final SourceDatabase remote;
    private final Database database;
    private final Mirrors mirrors;
    private final Supplier<Boolean> shared = SingletonSupplier.of(this::isOwnDatabase);

    ReadTables(Source source, SourceDatabase remote, Database database, Mirrors mirrors) {
        this.source = source;
        this.remote = remote;
        this.database = database;
        this.mirrors = mirrors;
    }

    TableRules rules() {
        return shared.get() ? source.tables().renamedOnly() : source.tables();
    }

    /** Unless the configuration says which schemas are meant. */
    Optional<String> advice() {
        return Optional.of(
                        "The source is the views' own database, so only schemas that get another name are read. Give one, as in schemas: {public: mirror}.")
                .filter(note -> shared.get()
                        && source.tables().schemas().entrySet().stream()
                                .allMatch(schema -> schema.getKey().equals(schema.getValue())));
    }

    /** For one connection to the slot. {@code chosen} says that the service has chosen the publication's tables. */
    Pgoutput decoder(boolean chosen) {
        TableRules rules = rules();
        return new Pgoutput(rules, source.values(), (oid, name) -> {
            boolean read = chosen || rules.includes(name.schema(), name.table());
            if (read && !rules.skipsAny() && !source.mirrorsOnDemand()) {
                return Optional.of(column -> false);
            }
            // A partition follows the rules of its table. The source knows of a new one first, and a mirror of a
            // dropped one last.
            List<TableName> line = withAncestors(oid);
            List<TableName> names =
                    Stream.concat(Stream.of(name), line.stream()).toList();
            List<TableName> holding = mirrors.ofSource(source.id()).stream()
                    .filter(mirror -> mirror.holds(oid))
                    .map(Mirror::name)
                    .toList();
            if (line.isEmpty() && holding.isEmpty()) {
                // It is gone already, or its commit is not visible yet, so it may be of any table.
                return Optional.of(rules.skippedIn(rules.mirror(name)).or(rules.skippedAnywhere()::contains));
            }
            return read
                            || !holding.isEmpty()
                            || names.stream().anyMatch(each -> rules.includes(each.schema(), each.table()))
                    ? Optional.of(Stream.concat(holding.stream(), names.stream().map(rules::mirror))
                            .map(rules::skippedIn)
                            .reduce(
                                    unused(
                                            oid,
                                            names.stream().map(rules::mirror).toList()),
                                    Predicate::or))
                    : Optional.empty();
        });
    }

    /** By each mirror on demand, the columns that it leaves out. */
    Map<ChangeLog, List<String>> unusedColumns() {
        return (source.mirrorsOnDemand() ? mirrors.ofSource(source.id()) : List.<Mirror>of())
                .stream().filter(Mirror::isOnDemand).collect(Collectors.toMap(Mirror::log, Mirror::unmirrored));
    }

    /** What no mirror of a table takes is not even stored in the spill. Should a mirror come to need it meanwhile, it is fetched from the source. */
    private Predicate<String> unused(long oid, List<TableName> line) {
        List<Mirror> taking = mirrors.ofSource(source.id()).stream()
                .filter(mirror -> mirror.holds(oid) || line.contains(mirror.name()))
                .toList();
        return column -> !taking.isEmpty()
                && taking.stream()
                        .allMatch(mirror ->
                                mirror.isOnDemand() && mirror.unmirrored().contains(column));
    }

    private List<TableName> withAncestors(long oid) {
        return remote.with(session ->
                session.query("""
                WITH RECURSIVE line (oid) AS (SELECT %d::oid UNION SELECT inhparent FROM line JOIN pg_inherits ON inhrelid = oid)
                SELECT nspname, relname FROM line JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace""".formatted(oid), (row, number) -> new TableName(row.getString(1), row.getString(2))));
    }

    /** An advisory lock is of one database, whatever addresses and roles lead to it. */
    private boolean isOwnDatabase() {
        long key = ThreadLocalRandom.current().nextLong();
        return source.readsSlot()
                && database.inTransaction(() -> {
                    database.execute("SELECT pg_advisory_xact_lock(" + key + ")");
                    return remote.with(session -> session.number("SELECT pg_try_advisory_xact_lock(" + key + ")::int"))
                            == 0;
                });
    }
}
