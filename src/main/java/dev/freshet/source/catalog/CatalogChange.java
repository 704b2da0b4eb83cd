package dev.freshet.source.catalog;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableOrigin;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.ddl.CatalogTable;
import dev.freshet.postgres.sql.TableName;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How a source's mirrors differ from its catalog. A table is known by its oid, so that a rename is told from a drop. */
final class CatalogChange {
    private final List<Mirror> mirrors;
    private final List<CatalogTable> tables;
    private final Index index;
    private final List<CatalogTable> changed;

    /** Finds the mirror of a table. One that the catalog has not described yet goes by its name. */
    record Index(Map<Long, Mirror> byOid, Map<TableName, Mirror> byName) {
        Index(List<Mirror> mirrors) {
            this(new HashMap<>(), new HashMap<>());
            for (Mirror mirror : mirrors) {
                TableOrigin origin = mirror.catalogued();
                if (origin == null) {
                    byName.put(mirror.name(), mirror);
                } else {
                    byOid.put(origin.oid(), mirror);
                }
            }
        }

        Optional<Mirror> find(long oid, TableName name) {
            return Optional.ofNullable(byOid.getOrDefault(oid, byName.get(name)));
        }
    }

    /** {@code loading} are the mirrors that are due for a load. */
    CatalogChange(List<Mirror> mirrors, List<CatalogTable> tables, Set<ChangeLog> loading) {
        this.mirrors = mirrors;
        this.tables = tables;
        this.index = new Index(mirrors);
        this.changed = tables.stream()
                .filter(table -> mirrorOf(table)
                        .filter(mirror -> needsNoFitting(mirror, table, loading.contains(mirror.log())))
                        .isEmpty())
                .toList();
    }

    List<Mirror> mirrors() {
        return mirrors;
    }

    /** Returns whether the mirrors are as the catalog says already. */
    boolean isEmpty() {
        return changed.isEmpty() && mirrorsToDrop().isEmpty();
    }

    List<Mirror> mirrorsToDrop() {
        Set<ChangeLog> kept = tables.stream()
                .flatMap(table -> mirrorOf(table).stream())
                .map(Mirror::log)
                .collect(Collectors.toSet());
        return mirrors.stream().filter(mirror -> !kept.contains(mirror.log())).toList();
    }

    Map<Mirror, TableName> mirrorsToRename() {
        Map<Mirror, TableName> names = new LinkedHashMap<>();
        changed.forEach(table -> mirrorOf(table)
                .filter(mirror -> !mirror.name().equals(table.name()))
                .ifPresent(mirror -> names.put(mirror, table.name())));
        return names;
    }

    /** Returns the tables that are new, or that differ from their mirrors. */
    List<CatalogTable> tablesToFit() {
        return changed;
    }

    /** Returns the oids of the partitions and heirs that a mirrored table has gained. */
    Stream<Long> newMembers(CatalogTable table) {
        return mirrorOf(table).map(Mirror::catalogued).stream()
                .flatMap(known -> table.origin().members().stream()
                        .filter(member -> known.members().stream().noneMatch(member::isSameAs)))
                .map(TableOrigin.Member::oid);
    }

    /** Finds the mirror that a table had when the catalog was read. */
    Optional<Mirror> mirrorOf(CatalogTable table) {
        return index.find(table.origin().oid(), table.name());
    }

    /** Returns whether no DDL has changed any mirror between two readings of them all. */
    static boolean areAlike(List<Mirror> earlier, List<Mirror> current) {
        Function<Mirror, List<Object>> shape =
                mirror -> List.of(mirror.log(), mirror.name(), mirror.definition(), mirror.partitions());
        return current.stream()
                .map(shape)
                .toList()
                .equals(earlier.stream().map(shape).toList());
    }

    /** Returns whether a mirror was fitted to this very version of its table, so that nothing is to be done for it. */
    private static boolean needsNoFitting(Mirror mirror, CatalogTable table, boolean loading) {
        TableOrigin known = mirror.catalogued();
        if (known == null
                || !table.isMirroredBy(mirror)
                || known.version() != table.origin().version()
                || !Objects.equals(known.settings(), table.origin().settings())
                || mirror.hasDoubt(DoubtCode.UNKNOWN_PARTITION)
                || (known.writes() != null
                        && !known.writes().equals(table.origin().writes()))) {
            return false;
        }
        // A load gives it the types that the configuration asks for now.
        return !loading
                || (!known.keepsTypes()
                        && mirror.definition().typed().equals(table.definition().typed()));
    }
}
