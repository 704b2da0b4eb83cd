package dev.freshet.source.catalog;

import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.List;

/**
 * What takes an enum from one list of labels to another. PostgreSQL can add and rename a label, but neither drop nor move one.
 *
 * @param alterations what follows ALTER TYPE and the name, in order
 * @param renames whether stored values come to read differently
 */
record EnumLabels(List<String> alterations, boolean renames) {
    private static final String SPARE = "freshet$spare_";

    /**
     * Works out the ALTER TYPE clauses that turn an enum's labels into the wanted ones. {@code byAge} has the wanted labels from the oldest
     * on. It tells an added label from a renamed one whose name was given out again.
     */
    static EnumLabels between(List<String> own, List<String> wanted, List<String> byAge) {
        List<String> used =
                own.stream().filter(label -> !label.startsWith(SPARE)).toList();
        List<String> alterations = new ArrayList<>();
        if (wanted.stream().filter(used::contains).toList().equals(used)
                && byAge.subList(0, used.size()).containsAll(used)) {
            for (int at = wanted.size() - 1; at >= 0; at--) {
                if (!used.contains(wanted.get(at))) {
                    alterations.add("ADD VALUE " + Sql.literal(wanted.get(at))
                            + (at + 1 < wanted.size() ? " BEFORE " + Sql.literal(wanted.get(at + 1)) : ""));
                }
            }
            return new EnumLabels(alterations, false);
        }
        // By their places, and through spare names, since two may swap. What is left over stays spare.
        String spare = SPARE + Sql.digest(own.toString()).toString().substring(0, 8) + "_";
        for (int at = 0; at < own.size(); at++) {
            alterations.add("RENAME VALUE " + Sql.literal(own.get(at)) + " TO " + Sql.literal(spare + at));
        }
        for (int at = 0; at < wanted.size(); at++) {
            alterations.add((at < own.size() ? "RENAME VALUE " + Sql.literal(spare + at) + " TO " : "ADD VALUE ")
                    + Sql.literal(wanted.get(at)));
        }
        return new EnumLabels(alterations, true);
    }
}
