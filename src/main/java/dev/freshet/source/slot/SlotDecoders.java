package dev.freshet.source.slot;

import dev.freshet.format.TableRules;
import dev.freshet.format.pgoutput.Pgoutput;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** Makes the decoders of a slot's messages, which pass over the tables and columns that no mirror takes. */
@PerSource(ChangeOrigin.ReplicationSlot.class)
@RequiredArgsConstructor
final class SlotDecoders {
    private final Source source;
    private final SourceStore store;
    private final SourceDatabase remote;
    private Map<ChangeLog, List<String>> unmirroredColumns = Map.of();

    /** Makes the decoder for one connection. {@code chosen} says that the service has chosen the publication's tables. */
    Pgoutput create(TableRules rules, boolean chosen) {
        return new Pgoutput(
                rules,
                source.values(),
                (oid, name) -> skippedColumns(rules, oid, name, chosen || rules.includes(name.schema(), name.table())));
    }

    /** Has a decoder decide again which columns it passes over, if a mirror has gained or lost one. */
    void followMirrors(Pgoutput decoder) {
        Map<ChangeLog, List<String>> now = !source.mirrorsOnDemand()
                ? Map.of()
                : store.mirrors().stream()
                        .filter(Mirror::isOnDemand)
                        .collect(Collectors.toMap(Mirror::log, Mirror::unmirroredColumns));
        if (!now.equals(unmirroredColumns)) {
            decoder.describeAgain();
            unmirroredColumns = now;
        }
    }

    /** Says which columns of a table are not to be decoded. It is empty if none of the table's changes are wanted. */
    private Optional<Predicate<String>> skippedColumns(TableRules rules, long oid, TableName name, boolean included) {
        if (included && !rules.skipsAny() && !source.mirrorsOnDemand()) {
            return Optional.of(column -> false);
        }
        // A partition follows the rules of its table. Only the source knows of a new one, and only a mirror of a
        // dropped one.
        List<TableName> ancestry = readAncestry(oid);
        List<Mirror> mirrors = store.mirrors();
        List<TableName> holding = mirrors.stream()
                .filter(mirror -> mirror.holds(oid))
                .map(Mirror::name)
                .toList();
        if (ancestry.isEmpty() && holding.isEmpty()) {
            // It is gone already, or its commit is not visible yet, so it may be of any table.
            return Optional.of(rules.skippedIn(rules.mirror(name)).or(rules.skippedAnywhere()::contains));
        }
        List<TableName> names =
                Stream.concat(Stream.of(name), ancestry.stream()).toList();
        if (!included
                && holding.isEmpty()
                && names.stream().noneMatch(each -> rules.includes(each.schema(), each.table()))) {
            return Optional.empty();
        }
        List<TableName> local = Stream.concat(holding.stream(), names.stream().map(rules::mirror))
                .toList();
        List<Mirror> taking =
                mirrors.stream().filter(mirror -> local.contains(mirror.name())).toList();
        // Should a mirror come to need such a column meanwhile, its values are fetched from the source.
        Predicate<String> unused = column -> !taking.isEmpty()
                && taking.stream()
                        .allMatch(mirror -> mirror.isOnDemand()
                                && mirror.unmirroredColumns().contains(column));
        return Optional.of(local.stream().map(rules::skippedIn).reduce(unused, Predicate::or));
    }

    /** Reads from the source the names of a table and of all that it is a partition or an heir of. */
    private List<TableName> readAncestry(long oid) {
        return remote.withSession(session ->
                session.query("""
                WITH RECURSIVE line (oid) AS (SELECT %d::oid UNION SELECT inhparent FROM line JOIN pg_inherits ON inhrelid = oid)
                SELECT nspname, relname FROM line JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace""".formatted(oid), (row, number) -> new TableName(row.getString(1), row.getString(2))));
    }
}
