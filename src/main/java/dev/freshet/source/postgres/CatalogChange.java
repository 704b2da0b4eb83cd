package dev.freshet.source.postgres;

import dev.freshet.event.TableOrigin;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.CatalogTable;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.TableName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * How a source's mirrors differ from its catalog. A table is known by its oid, so that a rename is told from a drop.
 *
 * @param loading the mirrors that are due for a load
 */
record CatalogChange(List<Mirror> mirrors, List<CatalogTable> tables, Set<ChangeLog> loading) {
    boolean isEmpty() {
        return gone().isEmpty() && changed().isEmpty();
    }

    List<Mirror> gone() {
        return mirrors.stream()
                .filter(mirror -> tables.stream().noneMatch(table -> isSame(mirror, table)))
                .toList();
    }

    Map<Mirror, TableName> renamed() {
        Map<Mirror, TableName> names = new LinkedHashMap<>();
        tables.forEach(table -> mirrorOf(table)
                .filter(mirror -> !mirror.name().equals(table.name()))
                .ifPresent(mirror -> names.put(mirror, table.name())));
        return names;
    }

    /** The new ones too. */
    List<CatalogTable> changed() {
        return tables.stream()
                .filter(table -> mirrorOf(table)
                        .filter(mirror -> isSettled(mirror, table))
                        .isEmpty())
                .toList();
    }

    /** The partitions and heirs that mirrored tables have gained. */
    List<Long> newMembers() {
        return changed().stream()
                .flatMap(table -> mirrorOf(table).map(Mirror::catalogued).stream()
                        .flatMap(known -> table.origin().members().stream()
                                .filter(member -> known.members().stream().noneMatch(member::isSameAs))))
                .map(TableOrigin.Member::oid)
                .toList();
    }

    /** Whether these are still the mirrors that it was worked out for. */
    boolean isOf(List<Mirror> current) {
        Function<Mirror, List<Object>> shape =
                mirror -> List.of(mirror.log(), mirror.name(), mirror.definition(), mirror.partitions());
        return current.stream()
                .map(shape)
                .toList()
                .equals(mirrors.stream().map(shape).toList());
    }

    private boolean isSettled(Mirror mirror, CatalogTable table) {
        TableOrigin known = mirror.catalogued();
        if (known == null
                || !table.isMirroredBy(mirror)
                || (known.writes() != null
                        && !known.writes().equals(table.origin().writes()))) {
            return false;
        }
        // A load gives it the types that the configuration asks for now.
        return !loading.contains(mirror.log())
                || (!known.keepsTypes()
                        && mirror.definition().typed().equals(table.definition().typed()));
    }

    private Optional<Mirror> mirrorOf(CatalogTable table) {
        return mirrors.stream().filter(mirror -> isSame(mirror, table)).findFirst();
    }

    private static boolean isSame(Mirror mirror, CatalogTable table) {
        TableOrigin known = mirror.catalogued();
        return known == null
                ? mirror.name().equals(table.name())
                : known.oid() == table.origin().oid();
    }
}
