package dev.freshet.mirror.rows;

import dev.freshet.event.RowChange;
import dev.freshet.event.Value;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorKeys;
import dev.freshet.mirror.rows.RowReader.Row;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.CopyRows;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Nets the changes of each key, then applies what is left. Old row images come from the mirror, never from the event, so
 * Debezium's default replica identity and unchanged TOAST values do no harm.
 */
public final class KeyedBatch implements RowBatch {

    /** A key's last state. Its absent columns have the values of the mirror's row with the key {@code origin}. */
    private record State(Row row, List<String> origin, boolean deleted) {
        boolean isPartial() {
            return !deleted && !row.absent().isEmpty();
        }
    }

    private final Database database;
    private final StagedRows staged;
    private final StreamGaps gaps;
    private final OldRowChecks oldRows;
    private final Mirror mirror;
    private final List<TypedColumn> columns;
    private final List<Integer> key;
    private final Map<List<String>, State> states = new LinkedHashMap<>();
    private @Nullable List<String> lastDeleted;
    private int changes;
    private boolean onlyInserts = true;

    public KeyedBatch(Database database, StagedRows staged, StreamGaps gaps, Mirror mirror) {
        this.database = database;
        this.staged = staged;
        this.gaps = gaps;
        this.oldRows = new OldRowChecks(database, gaps, mirror);
        this.mirror = mirror;
        this.columns = mirror.definition().typed();
        this.key =
                mirror.key().stream().map(mirror.definition().names()::indexOf).toList();
    }

    @Override
    public void add(RowChange change, RowReader reader, boolean once) {
        changes++;
        onlyInserts &= change.kind() == RowChange.Kind.INSERT;
        if (once && oldRows.wantsMoreSamples()) {
            expectOldRow(change, reader);
        }
        switch (change.kind()) {
            case INSERT -> {
                Row row = reader.withDefaults(reader.read(change.after()));
                noteLost(row, row.lost(), reader);
                states.put(requireKey(row), new State(row, requireKey(row), false));
            }
            case DELETE -> delete(requireKey(reader.readKey(change.before())));
            case UPDATE, MOVE -> update(change, reader);
        }
    }

    /** Notes what a change implies of the mirror's row, to be checked before the batch is written. Only an update's old row is sure to be whole. */
    private void expectOldRow(RowChange change, RowReader reader) {
        boolean insert = change.kind() == RowChange.Kind.INSERT;
        Row row = insert
                ? reader.readKey(change.after())
                : change.kind() == RowChange.Kind.UPDATE && !change.before().isEmpty()
                        ? reader.read(change.before())
                        : null;
        List<String> found = row == null ? null : keyOf(row);
        if (row != null && found != null && !states.containsKey(found)) {
            oldRows.expect(found, insert ? null : row);
        }
    }

    /** Marks a key as deleted in this batch. */
    private void delete(List<String> deleted) {
        State state = stateOf(deleted);
        // It keeps its values, for the second half of a key change.
        states.put(deleted, new State(state.row(), state.origin(), true));
        lastDeleted = deleted;
    }

    /** Works out a key's state after an update or a change of key. Columns that the record left out keep the old row's values. */
    private void update(RowChange change, RowReader reader) {
        boolean move = change.kind() == RowChange.Kind.MOVE;
        Row row = reader.withUnsent(reader.read(change.after()));
        List<String> old = keyOf(reader.readKey(change.before()));
        if (old == null) {
            old = move && lastDeleted != null ? lastDeleted : requireKey(row);
        }
        State base = stateOf(old);
        if (base.deleted() && !move && !row.absent().isEmpty()) {
            gaps.lacksRow(mirror, requireKey(row));
            return;
        }
        BitSet doubtful = (BitSet) row.lost().clone();
        if (reader.fetches() && (move || !old.equals(keyOf(row)))) {
            // The old key's row may itself be waiting to be fetched, under a key that is gone by then.
            doubtful.or(row.absent());
            reader.columnsWhereNullMayHide(row).forEach(doubtful::set);
        } else if (reader.mayHide()
                && (move
                        || change.before().isEmpty()
                        || reader.lacksOldRows()
                        || !reader.read(change.before()).absent().isEmpty())) {
            for (int column : reader.columnsWhereNullMayHide(row).toArray()) {
                if (base.row().absent().get(column)) {
                    oldRows.expectNull(base.origin(), requireKey(row), column);
                } else if (base.row().values()[column] != null) {
                    doubtful.set(column);
                }
            }
        }
        for (int column = row.absent().nextSetBit(0);
                column >= 0;
                column = row.absent().nextSetBit(column + 1)) {
            row.values()[column] = base.row().values()[column];
            row.absent().set(column, base.row().absent().get(column));
        }
        if (!move && !requireKey(row).equals(old)) {
            delete(old);
        }
        noteLost(row, doubtful, reader);
        states.put(requireKey(row), new State(row, base.origin(), false));
    }

    /** Reports the columns of a row whose values must be fetched from the source. */
    private void noteLost(Row row, BitSet lost, RowReader reader) {
        if (!lost.isEmpty()) {
            gaps.lacksValues(mirror, requireKey(row), reader.columnNames(lost));
        }
    }

    /** Returns a key's state in this batch. For a key that it has not met, all other columns stand for the mirror's row. */
    private State stateOf(List<String> wanted) {
        State known = states.get(wanted);
        if (known != null) {
            return known;
        }
        Row row = new Row(columns.size());
        row.absent().set(0, columns.size());
        for (int part = 0; part < key.size(); part++) {
            row.values()[key.get(part)] = wanted.get(part);
            row.absent().clear(key.get(part));
        }
        return new State(row, wanted, false);
    }

    @Override
    public void write() {
        BitSet absent = new BitSet();
        states.values().stream()
                .filter(State::isPartial)
                .forEach(state -> absent.or(state.row().absent()));
        oldRows.check();
        if (absent.isEmpty() && staged.hasNoGeneratedColumns() && writeWithNoStage()) {
            return;
        }
        String stage = fillStagingTable();
        refuseRespeltKeys(stage);
        if (!absent.isEmpty()) {
            fillAbsent(stage, absent);
        }
        staged.computeGeneratedColumns(stage, "NOT " + StagedRows.DELETED);
        staged.mergeByKey(stage);
    }

    /** Writes a small or insert-only batch without a staging table. Returns false if it has written nothing, so that the staged way must. */
    private boolean writeWithNoStage() {
        List<List<@Nullable String>> rows =
                states.values().stream().map(this::cells).toList();
        Optional<String> inline = StagingTable.inline(mirror, rows);
        try {
            return (inline.isPresent() || onlyInserts)
                    && database.callUnderSavepoint(() -> {
                        inline.ifPresentOrElse(
                                staged::mergeByKey,
                                () -> staged.copyIn(rows.stream()
                                        .map(row -> row.subList(0, columns.size()))
                                        .toList()));
                        return true;
                    });
        } catch (RuntimeException error) {
            if (!SqlErrors.isPermanent(error) && !SqlErrors.state(error).equals(SqlErrors.INCONSISTENT)) {
                throw error;
            }
            return false;
        }
    }

    /** Returns the values of a key's state, and last whether the row is deleted. */
    private List<@Nullable String> cells(State state) {
        List<@Nullable String> cells = new ArrayList<>(columns.size() + 1);
        for (int column = 0; column < columns.size(); column++) {
            cells.add(
                    state.deleted() && !key.contains(column)
                            ? null
                            : state.row().values()[column]);
        }
        cells.add(state.deleted() ? "t" : "f");
        return cells;
    }

    /** Copies the batch's states into a staging table, and returns its name. */
    private String fillStagingTable() {
        CopyRows rows = new CopyRows();
        states.values().forEach(state -> {
            boolean partial = state.isPartial();
            cells(state).forEach(rows::add);
            rows.add(partial ? toBitString(state.row().absent()) : null);
            state.origin().forEach(part -> rows.add(partial ? part : null));
            rows.endRow();
        });
        String stage = StagingTable.fill(
                database,
                "%s, \"freshet$deleted\" boolean, \"freshet$absent\" varbit, %s"
                        .formatted(
                                Sql.list(columns, TypedColumn::definition),
                                Sql.list(
                                        key,
                                        column -> originKeyColumn(column) + " "
                                                + columns.get(column).type().sql())),
                rows);
        database.execute("ANALYZE " + stage + " (\"freshet$deleted\")");
        return stage;
    }

    private String toBitString(BitSet set) {
        StringBuilder bits = new StringBuilder("0".repeat(columns.size()));
        set.stream().forEach(column -> bits.setCharAt(column, '1'));
        return bits.toString();
    }

    /** Refuses a batch in which one key is spelt in two ways, as 1.0 and 1.00, since netting went by the keys' text. */
    private void refuseRespeltKeys(String stage) {
        String keyNames = Sql.names(mirror.key());
        if (states.size() > 1
                && database.exists("SELECT FROM %s GROUP BY %s HAVING count(*) > 1".formatted(stage, keyNames))) {
            if (changes > 1) {
                throw ValueRules.refusal("One key of " + mirror.name() + " is written in two ways.");
            }
            // One update, whose images spell the same key differently.
            database.execute("DELETE FROM " + stage + " WHERE \"freshet$deleted\"");
        }
    }

    /** Fills the columns that records left out from the mirror's rows, and reports the keys that have no row there. */
    private void fillAbsent(String stage, BitSet absent) {
        String assignments = Sql.list(
                absent.stream().boxed().toList(),
                column -> Sql.of("""
                ${column} = CASE WHEN get_bit(s."freshet$absent", ${bit}) = 1 THEN m.${column} ELSE s.${column} END""")
                        .with("column", columns.get(column).sql())
                        .with("bit", String.valueOf(column))
                        .text());
        String sameKey = Sql.all(key, column -> columns.get(column).of("m") + " = s." + originKeyColumn(column));
        long filled = database.execute(Sql.of("UPDATE ${stage} s SET ${assignments} FROM ${mirror} m WHERE ${sameKey}")
                .with("stage", stage)
                .with("assignments", assignments)
                .with("mirror", mirror.sql())
                .with("sameKey", sameKey));
        if (filled < states.values().stream().filter(State::isPartial).count()) {
            database.query(
                            Sql.of("""
                    DELETE FROM ${stage} s WHERE "freshet$absent" IS NOT NULL AND NOT EXISTS (SELECT FROM ${mirror} m WHERE ${sameKey}) RETURNING ${key}""")
                                    .with("stage", stage)
                                    .with("mirror", mirror.sql())
                                    .with("sameKey", sameKey)
                                    .with("key", MirrorKeys.asText(mirror, "s"))
                                    .text(),
                            MirrorKeys::read)
                    .forEach(lacking -> gaps.lacksRow(mirror, lacking));
        }
    }

    private static String originKeyColumn(int column) {
        return "\"freshet$origin_" + column + "\"";
    }

    /** Returns the values of a row's key, or null if one of them is missing. */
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

    private List<String> requireKey(Row row) {
        List<String> values = keyOf(row);
        if (values == null) {
            throw ValueRules.refusal("A row of %s lacks its key (%s), or has NULL in it."
                    .formatted(mirror.name(), String.join(", ", mirror.key())));
        }
        return values;
    }

    /** The keys that a change concerns, or null if one cannot be read. */
    public @Nullable List<List<String>> keysOf(RowChange change, RowReader reader) {
        List<List<String>> keys = new ArrayList<>();
        for (List<Value> image : List.of(change.before(), change.after())) {
            List<String> read = keyOf(reader.readKey(image));
            if (read == null && !image.isEmpty()) {
                return null;
            }
            Optional.ofNullable(read).ifPresent(keys::add);
        }
        return keys;
    }
}
