package dev.freshet.mirror;

import dev.freshet.event.RowChange;
import dev.freshet.format.ValueRules;
import dev.freshet.log.ChangeLogs;
import dev.freshet.mirror.RowReader.Row;
import dev.freshet.postgres.CopyRows;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.RowMatch;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TypedColumn;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The changes of a keyless table: a delete needs the whole row, and takes one copy of it. */
final class MultisetBatch implements RowBatch {

    private static final String COPIES = "\"freshet$copies\"";

    /** How many copies go from the mirror, and how many come after that. */
    private static final class Copies {
        int gone;
        int came;
    }

    private final Database database;
    private final ChangeLogs logs;
    private final SourceMirrors mirrors;
    private final Mirror mirror;
    private final Map<List<@Nullable String>, Copies> rows = new LinkedHashMap<>();
    private int changes;

    MultisetBatch(Database database, ChangeLogs logs, SourceMirrors mirrors, Mirror mirror) {
        this.database = database;
        this.logs = logs;
        this.mirrors = mirrors;
        this.mirror = mirror;
    }

    @Override
    public void add(RowChange change, RowReader reader) {
        changes++;
        if (change.kind() == RowChange.Kind.INSERT) {
            copiesOf(reader.withDefaults(reader.read(change.after()))).came++;
            return;
        }
        Row before = reader.withUnsent(reader.read(change.before()));
        if (!before.absent().isEmpty()) {
            throw ValueRules.refusal(
                    "%s has no key, so a change needs the whole old row; this one lacks %s. On PostgreSQL, set REPLICA IDENTITY FULL."
                            .formatted(mirror.name(), reader.absentNames(before)));
        }
        Copies old = copiesOf(before);
        if (old.came > 0) {
            old.came--;
        } else {
            old.gone++;
        }
        if (change.kind() != RowChange.Kind.DELETE) {
            Row after = reader.read(change.after());
            after.absent().stream().forEach(column -> after.values()[column] = before.values()[column]);
            copiesOf(after).came++;
        }
    }

    @Override
    public void write(boolean logged) {
        List<TypedColumn> columns = mirror.definition().typed();
        String names = TypedColumn.names(columns);
        String stage = stage(columns);
        long expected = rows.values().stream().mapToLong(copies -> copies.gone).sum();
        long gone = expected == 0 ? 0 : delete(stage, columns, logged);
        if (gone < expected) {
            if (changes > 1) {
                // It may be a row that this batch adds, spelt another way.
                throw ValueRules.refusal("A deleted row of " + mirror.name() + " is not in the mirror.");
            }
            mirrors.warn(
                    mirror,
                    "A row that the source deleted was not in the mirror, so the table may be incomplete. Load it again.");
        }
        String came = "%s FROM %s, generate_series(1, %s) \"freshet$copy\"".formatted(names, stage, COPIES);
        long added = database.execute(
                "INSERT INTO %s (%s) SELECT %s".formatted(mirror.name().sql(), names, came));
        if (logged) {
            database.execute(mirror.log().append(names, "SELECT 1, " + came));
            logs.advance(mirror.log(), gone + added);
        }
    }

    private long delete(String stage, List<TypedColumn> columns, boolean logged) {
        RowMatch match = new RowMatch(columns);
        // Of rows that are equal, one that also looks the same goes first.
        boolean exact = columns.stream()
                .allMatch(column -> column.type().isExact() || !column.type().hasEquality());
        String names = TypedColumn.names(columns);
        String delete = Sql.of("""
                DELETE FROM ${mirror} WHERE ctid = ANY (ARRAY(
                    SELECT found.ctid
                    FROM (SELECT * FROM ${stage} WHERE ${copies} < 0 OFFSET 0) s,
                    LATERAL (SELECT ctid FROM ${mirror} m WHERE ${equivalent} ${order} LIMIT -s.${copies}) found))""")
                .with("mirror", mirror.name().sql())
                .with("stage", stage)
                .with("copies", COPIES)
                .with("equivalent", match.equivalent("m", "s"))
                .with("order", exact ? "" : "ORDER BY (" + match.identical("m", "s") + ") DESC")
                .text();
        return database.execute(
                logged
                        ? "WITH gone AS (%s RETURNING %s) %s"
                                .formatted(delete, names, mirror.log().append(names, "SELECT -1, * FROM gone"))
                        : delete);
    }

    private String stage(List<TypedColumn> columns) {
        CopyRows staged = new CopyRows();
        rows.forEach((values, copies) -> {
            for (int count : new int[] {-copies.gone, copies.came}) {
                if (count != 0) {
                    values.forEach(staged::add);
                    staged.add(count).endRow();
                }
            }
        });
        return Stage.of(database, Sql.list(columns, TypedColumn::definition) + ", " + COPIES + " int", staged);
    }

    private Copies copiesOf(Row row) {
        return rows.computeIfAbsent(Arrays.asList(row.values()), values -> new Copies());
    }
}
