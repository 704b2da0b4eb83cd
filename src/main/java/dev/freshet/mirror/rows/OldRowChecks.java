package dev.freshet.mirror.rows;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.DoubtCode;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorKeys;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Checks what a batch assumes of the mirror's rows, before it is written. */
@RequiredArgsConstructor
final class OldRowChecks {

    private static final int KEYS_AT_ONCE = 1_000;

    /** Of each batch. A mirror that has missed something soon shows it in so many. */
    private static final int SAMPLES = 10;

    private static final int LONGEST_COMPARED = 200;

    private final Database database;
    private final List<String> disagreements = new ArrayList<>();
    private final StreamGaps gaps;
    private final Mirror mirror;

    /** For each column, the keys of the rows that are taken to hold NULL in it, and the key that each has after the batch. */
    private final Map<Integer, Map<List<String>, List<String>>> nulls = new TreeMap<>();

    /** Notes that the mirror's row is taken to have NULL in a column. An update's NULL there may hide an unchanged value, unless the row has none. */
    void expectNull(List<String> key, List<String> newKey, int column) {
        nulls.computeIfAbsent(column, first -> new LinkedHashMap<>()).put(key, newKey);
    }

    boolean wantsMoreSamples() {
        return disagreements.size() < SAMPLES && !mirror.hasDoubt(DoubtCode.CHANGE_DISAGREED);
    }

    /** Notes that the mirror should have this row under the key, or with null that it should have none. */
    void expect(List<String> key, RowReader.@Nullable Row row) {
        List<String> differ = new ArrayList<>();
        for (int at = 0; row != null && at < row.values().length; at++) {
            ColumnDefinition column = mirror.columns().get(at);
            ColumnType type = column.typed().type();
            String value = row.values()[at];
            // NULL may stand for a column outside the replica identity.
            if (value != null
                    && value.length() < LONGEST_COMPARED
                    && column.doubts().findAny().isEmpty()
                    && type.hasEquality()
                    && !type.isArray()) {
                differ.add(Sql.name(column.name()) + " IS DISTINCT FROM " + Sql.literal(value) + "::" + type.name());
            }
        }
        disagreements.add("SELECT FROM " + mirror.sql() + " WHERE " + MirrorKeys.amongCondition(mirror, List.of(key))
                + (row == null ? "" : " AND " + Sql.any(differ, Function.identity())));
    }

    /** Compares the noted expectations with the mirror, and reports those that do not hold. */
    void check() {
        if (!disagreements.isEmpty() && database.exists(String.join(" UNION ALL ", disagreements))) {
            gaps.tableDisagrees(mirror, DoubtCode.CHANGE_DISAGREED);
        }
        nulls.forEach((number, keys) -> {
            String column = mirror.definition().names().get(number);
            List<List<String>> all = List.copyOf(keys.keySet());
            for (int from = 0; from < all.size(); from += KEYS_AT_ONCE) {
                database.query(
                                Sql.of("SELECT ${key} FROM ${mirror} m WHERE ${among} AND ${column} IS NOT NULL")
                                        .with("key", MirrorKeys.asText(mirror, "m"))
                                        .with("mirror", mirror.sql())
                                        .with(
                                                "among",
                                                MirrorKeys.amongCondition(
                                                        mirror,
                                                        all.subList(from, Math.min(all.size(), from + KEYS_AT_ONCE))))
                                        .with("column", Sql.name(column))
                                        .text(),
                                MirrorKeys::read)
                        .forEach(key -> gaps.lacksValues(mirror, keys.getOrDefault(key, key), List.of(column)));
            }
        });
    }
}
