package dev.freshet.mirror;

import dev.freshet.FreshetException;
import dev.freshet.event.RowChange;
import dev.freshet.format.ValueRules;
import dev.freshet.log.ChangeLogs;
import dev.freshet.mirror.RowReader.Row;
import dev.freshet.postgres.CopyRows;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TypedColumn;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Nets the changes of each key, then applies what is left. Old row images come from the mirror, never from the event, so
 * Debezium's default replica identity and unchanged TOAST values do no harm.
 */
final class KeyedBatch implements RowBatch {

    /** A key's last state. Its absent columns have the values of the mirror's row with the key {@code origin}. */
    private record State(Row row, List<String> origin, boolean deleted) {
        boolean isPartial() {
            return !deleted && !row.absent().isEmpty();
        }
    }

    private final Database database;
    private final ChangeLogs logs;
    private final Mirror mirror;
    private final List<TypedColumn> columns;
    private final List<Integer> key;
    private final Map<List<String>, State> states = new LinkedHashMap<>();
    private @Nullable List<String> lastDeleted;
    private int changes;

    KeyedBatch(Database database, ChangeLogs logs, Mirror mirror) {
        this.database = database;
        this.logs = logs;
        this.mirror = mirror;
        this.columns = mirror.definition().typed();
        this.key = mirror.definition().key().stream()
                .map(mirror.definition().names()::indexOf)
                .toList();
    }

    @Override
    public void add(RowChange change, RowReader reader) {
        changes++;
        switch (change.kind()) {
            case INSERT -> {
                Row row = reader.withDefaults(reader.read(change.after()));
                states.put(required(row), new State(row, required(row), false));
            }
            case DELETE -> delete(required(reader.readKey(change.before())));
            case UPDATE, MOVE -> update(change, reader);
        }
    }

    private void delete(List<String> deleted) {
        State state = stateOf(deleted);
        // It keeps its values, for the second half of a key change.
        states.put(deleted, new State(state.row(), state.origin(), true));
        lastDeleted = deleted;
    }

    private void update(RowChange change, RowReader reader) {
        boolean move = change.kind() == RowChange.Kind.MOVE;
        Row row = reader.withUnsent(reader.read(change.after()));
        List<String> old = keyOf(reader.readKey(change.before()));
        if (old == null) {
            old = move && lastDeleted != null ? lastDeleted : required(row);
        }
        State base = stateOf(old);
        if (base.deleted() && !move && !row.absent().isEmpty()) {
            throw missing();
        }
        for (int column = row.absent().nextSetBit(0);
                column >= 0;
                column = row.absent().nextSetBit(column + 1)) {
            row.values()[column] = base.row().values()[column];
            row.absent().set(column, base.row().absent().get(column));
        }
        if (!move && !required(row).equals(old)) {
            delete(old);
        }
        states.put(required(row), new State(row, base.origin(), false));
    }

    /** For a key that this batch has not met, the mirror's row. */
    private State stateOf(List<String> wanted) {
        State known = states.get(wanted);
        if (known != null) {
            return known;
        }
        Row row = new Row(new String[columns.size()], new BitSet());
        row.absent().set(0, columns.size());
        for (int part = 0; part < key.size(); part++) {
            row.values()[key.get(part)] = wanted.get(part);
            row.absent().clear(key.get(part));
        }
        return new State(row, wanted, false);
    }

    @Override
    public void write(boolean logged) {
        BitSet absent = new BitSet();
        states.values().stream()
                .filter(State::isPartial)
                .forEach(state -> absent.or(state.row().absent()));
        String stage = stage();
        refuseRespeltKeys(stage);
        if (!absent.isEmpty()) {
            fillAbsent(stage, absent);
        }
        String names = TypedColumn.names(columns);
        String log = mirror.log()
                .append(
                        names,
                        Sql.of("""
                SELECT -1, ${oldColumns} FROM found WHERE "freshet$place" IS NOT NULL
                UNION ALL SELECT 1, ${columns} FROM found WHERE NOT "freshet$deleted\"""")
                                .with("oldColumns", Sql.list(columns, column -> column.of("(\"freshet$old\")")))
                                .with("columns", names)
                                .text());
        logs.advance(mirror.log(), database.execute(changes(stage, logged) + (logged ? log : "SELECT")));
    }

    /** A WITH clause that writes the mirror. Each key is looked up once, in the index's order, for the log too. */
    private String changes(String stage, boolean withOld) {
        return Sql.of("""
                WITH found AS MATERIALIZED (
                  SELECT * FROM (SELECT * FROM ${stage} ORDER BY ${key}) s LEFT JOIN LATERAL (
                    SELECT ctid AS "freshet$place"${oldRow} FROM ${mirror} m WHERE ${sameKey} OFFSET 0) m ON true),
                gone AS (DELETE FROM ${mirror} WHERE ctid = ANY (ARRAY(SELECT "freshet$place" FROM found WHERE "freshet$deleted" AND "freshet$place" IS NOT NULL))),
                changed AS (UPDATE ${mirror} m SET ${assignments} FROM found s WHERE m.ctid = s."freshet$place" AND NOT s."freshet$deleted"),
                came AS (INSERT INTO ${mirror} (${columns}) SELECT ${columns} FROM found WHERE "freshet$place" IS NULL AND NOT "freshet$deleted")
                """)
                .with("mirror", mirror.name().sql())
                .with("stage", stage)
                .with("key", Sql.names(mirror.definition().key()))
                .with("oldRow", withOld ? ", coalesce(m.*) AS \"freshet$old\"" : "")
                .with(
                        "sameKey",
                        Sql.all(
                                key,
                                column -> columns.get(column).of("m") + " = "
                                        + columns.get(column).of("s")))
                .with("assignments", Sql.list(columns, column -> column.sql() + " = " + column.of("s")))
                .with("columns", TypedColumn.names(columns))
                .text();
    }

    private String stage() {
        CopyRows rows = new CopyRows();
        states.values().forEach(state -> {
            boolean partial = state.isPartial();
            for (int column = 0; column < columns.size(); column++) {
                rows.add(
                        state.deleted() && !key.contains(column)
                                ? null
                                : state.row().values()[column]);
            }
            rows.add(state.deleted() ? "t" : "f").add(partial ? bits(state.row().absent()) : null);
            state.origin().forEach(part -> rows.add(partial ? part : null));
            rows.endRow();
        });
        String stage = Stage.of(
                database,
                "%s, \"freshet$deleted\" boolean, \"freshet$absent\" varbit, %s"
                        .formatted(
                                Sql.list(columns, TypedColumn::definition),
                                Sql.list(
                                        key,
                                        column -> origin(column) + " "
                                                + columns.get(column).type().sql())),
                rows);
        database.execute("ANALYZE " + stage + " (\"freshet$deleted\")");
        return stage;
    }

    private String bits(BitSet set) {
        StringBuilder bits = new StringBuilder("0".repeat(columns.size()));
        set.stream().forEach(column -> bits.setCharAt(column, '1'));
        return bits.toString();
    }

    /** Netting went by the keys' text, and 1.0 is the same key as 1.00. */
    private void refuseRespeltKeys(String stage) {
        String keyNames = Sql.names(mirror.definition().key());
        if (states.size() > 1
                && database.exists("SELECT FROM %s GROUP BY %s HAVING count(*) > 1".formatted(stage, keyNames))) {
            if (changes > 1) {
                throw ValueRules.refusal("One key of " + mirror.name() + " is written in two ways.");
            }
            // One update, whose images spell the same key differently.
            database.execute("DELETE FROM " + stage + " WHERE \"freshet$deleted\"");
        }
    }

    private void fillAbsent(String stage, BitSet absent) {
        String assignments = Sql.list(
                absent.stream().boxed().toList(),
                column -> Sql.of("""
                ${column} = CASE WHEN get_bit(s."freshet$absent", ${bit}) = 1 THEN m.${column} ELSE s.${column} END""")
                        .with("column", columns.get(column).sql())
                        .with("bit", String.valueOf(column))
                        .text());
        long filled = database.execute(Sql.of("UPDATE ${stage} s SET ${assignments} FROM ${mirror} m WHERE ${sameKey}")
                .with("stage", stage)
                .with("assignments", assignments)
                .with("mirror", mirror.name().sql())
                .with("sameKey", Sql.all(key, column -> columns.get(column).of("m") + " = s." + origin(column)))
                .text());
        if (filled < states.values().stream().filter(State::isPartial).count()) {
            throw missing();
        }
    }

    private static String origin(int column) {
        return "\"freshet$origin_" + column + "\"";
    }

    private @Nullable List<String> keyOf(Row row) {
        List<String> values = new ArrayList<>(key.size());
        for (int column : key) {
            String value = row.values()[column];
            if (value == null) {
                return null;
            }
            values.add(value);
        }
        return values;
    }

    private List<String> required(Row row) {
        List<String> values = keyOf(row);
        if (values == null) {
            throw ValueRules.refusal("A row of %s lacks its key (%s), or has NULL in it."
                    .formatted(
                            mirror.name(), String.join(", ", mirror.definition().key())));
        }
        return values;
    }

    private FreshetException missing() {
        return ValueRules.refusal("An update of " + mirror.name() + " leaves columns out, and the mirror has no row to "
                + "take them from. Load the table, or have the producer send whole rows (REPLICA IDENTITY FULL).");
    }
}
