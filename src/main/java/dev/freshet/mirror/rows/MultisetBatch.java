package dev.freshet.mirror.rows;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableOrigin;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.rows.RowReader.Row;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.CopyRows;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The changes of a table with no key. A delete needs the whole row, and takes away one occurrence of it. */
@RequiredArgsConstructor
public final class MultisetBatch implements RowBatch {

    /** How many occurrences of a row go from the mirror, and how many come after that. */
    private static final class Counts {
        int gone;
        int came;
    }

    private final Database database;
    private final StagedRows staged;
    private final StreamGaps gaps;
    private final Mirror mirror;
    private final Map<List<@Nullable String>, Counts> rows = new LinkedHashMap<>();
    private int changes;
    private boolean fetches;

    /** Adds a change to the batch, as one more or one fewer occurrence of a row. It refuses a delete or an update that lacks part of the old row. */
    @Override
    public void add(RowChange change, RowReader reader, boolean once) {
        changes++;
        fetches = reader.fetches();
        Row after = reader.read(change.after());
        // A value that is only spelt otherwise is left to a verify.
        if (after.lost().intersects(after.absent()) || reader.mayStandForNull(after)) {
            throw ValueRules.refusal("%s has no key by which to fetch what the stream does not carry: %s."
                    .formatted(mirror.name(), String.join(", ", reader.columnNames(after.lost()))));
        }
        // The key that Debezium saw change is not the mirror's, and the first half has deleted the old row.
        if (change.kind() == RowChange.Kind.INSERT
                || (change.kind() == RowChange.Kind.MOVE
                        && reader.withUnsent(after).absent().isEmpty())) {
            countsOf(reader.withDefaults(after)).came++;
            return;
        }
        TableOrigin origin = mirror.catalogued();
        if (reader.fetches() && origin != null && !origin.wholeOldRows()) {
            throw ValueRules.refusal(
                    mirror.name()
                            + " has no key, and its changes lack the old row. Set REPLICA IDENTITY FULL on it, and on its partitions and heirs.");
        }
        Row before = reader.withUnsent(reader.read(change.before()));
        if (!before.absent().isEmpty()) {
            throw ValueRules.refusal(
                    "%s has no key, so a change needs the whole old row; this one lacks %s. On PostgreSQL, check that it has REPLICA IDENTITY FULL, or give it a key."
                            .formatted(mirror.name(), String.join(", ", reader.columnNames(before.absent()))));
        }
        Counts old = countsOf(before);
        if (old.came > 0) {
            old.came--;
        } else {
            old.gone++;
        }
        if (change.kind() != RowChange.Kind.DELETE) {
            after.absent().stream().forEach(column -> after.values()[column] = before.values()[column]);
            countsOf(after).came++;
        }
    }

    @Override
    public void write() {
        long expected =
                rows.values().stream().mapToLong(backfills -> backfills.gone).sum();
        if (expected == 0 && staged.hasNoGeneratedColumns()) {
            staged.copyIn(rows.entrySet().stream()
                    .flatMap(row -> Collections.nCopies(row.getValue().came, row.getKey()).stream())
                    .toList());
            return;
        }
        String stage = fillStagingTable(mirror.definition().typed());
        staged.computeGeneratedColumns(stage, "true");
        if (expected > 0 && staged.deleteOccurrences(stage) < expected) {
            if (changes > 1 && !fetches) {
                // It may be a row that this batch adds, spelt another way.
                throw ValueRules.refusal("A deleted row of " + mirror.name() + " is not in the mirror.");
            }
            gaps.tableDisagrees(mirror, DoubtCode.DELETED_ROW_MISSING);
        }
        staged.insertOccurrences(stage);
    }

    private String fillStagingTable(List<TypedColumn> columns) {
        CopyRows copied = new CopyRows();
        rows.forEach((values, backfills) -> {
            for (int count : new int[] {-backfills.gone, backfills.came}) {
                if (count != 0) {
                    values.forEach(copied::add);
                    copied.add(count).endRow();
                }
            }
        });
        return StagingTable.fill(
                database, Sql.list(columns, TypedColumn::definition) + ", " + StagedRows.COPIES + " int", copied);
    }

    private Counts countsOf(Row row) {
        return rows.computeIfAbsent(Arrays.asList(row.values()), values -> new Counts());
    }
}
