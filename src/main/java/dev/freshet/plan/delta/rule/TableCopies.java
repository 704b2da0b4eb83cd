package dev.freshet.plan.delta.rule;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.tree.InPlace;
import dev.freshet.plan.tree.Scan;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Which scans of tables in place a plan reads from hidden copies, and which indexes would spare them. Only the rules tell what they look up, so
 * they are chosen over the tables first, and then again over the copies that they turned out to need.
 */
public final class TableCopies {
    private final Map<Scan, List<List<InPlace.Entry>>> wanted = new LinkedHashMap<>();
    private final Set<Scan> unavoidable = new HashSet<>();
    private Set<Scan> settled = Set.of();

    /** Whether the rules that are being chosen must read the scan from a copy. */
    public boolean has(Scan scan) {
        return settled.contains(scan);
    }

    /** Notes a lookup, which takes a copy unless the table has an index for it. */
    void lookUp(Scan scan, TableLookup lookup) {
        if (lookup.use().isEmpty()) {
            lookup.wanted().ifPresentOrElse(wantedBy(scan)::add, () -> require(scan));
        }
    }

    /** Notes a copy that no index can spare. */
    public void require(Scan scan) {
        wantedBy(scan);
        unavoidable.add(scan);
    }

    /** Notes that the scan's rows are stored anyway, so that an index would only trade one copy for another. */
    void storedAnyway(Scan scan) {
        unavoidable.add(scan);
    }

    /** Ends one choice of the rules, and tells whether it has asked for more copies. */
    public boolean settle() {
        boolean more = wanted.size() > settled.size();
        settled = Set.copyOf(wanted.keySet());
        return more;
    }

    /** An index with which another begins is left out, since that other serves its lookups too. */
    public List<String> statements() {
        Map<TableName, Set<List<InPlace.Entry>>> indexes = new LinkedHashMap<>();
        wanted.forEach((scan, ofScan) -> {
            if (!unavoidable.contains(scan)) {
                Stream.concat(
                                Stream.of(scan.table().name()),
                                requireNonNull(scan.table().inPlace()).heirs().stream())
                        .forEach(table -> indexes.computeIfAbsent(table, first -> new LinkedHashSet<>())
                                .addAll(ofScan));
            }
        });
        List<String> statements = new ArrayList<>();
        indexes.forEach((table, ofTable) -> ofTable.stream()
                .filter(index -> ofTable.stream()
                        .noneMatch(other -> other.size() > index.size()
                                && other.subList(0, index.size()).equals(index)))
                .forEach(index -> statements.add(
                        "CREATE INDEX ON %s (%s)".formatted(table.sql(), Sql.list(index, InPlace.Entry::sql)))));
        return statements;
    }

    private List<List<InPlace.Entry>> wantedBy(Scan scan) {
        return wanted.computeIfAbsent(scan, first -> new ArrayList<>());
    }
}
