package dev.freshet.source.order;

import dev.freshet.event.Change;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The mirrors of a {@code History} in memory. */
final class MemoryMirrors {
    final Map<String, List<String>> rows = Map.of("keyed", new ArrayList<>(), "bag", new ArrayList<>());
    final Map<String, Coverage> coverages =
            new HashMap<>(Map.of("keyed", new Coverage(null, null), "bag", new Coverage(null, null)));

    /** Returns false where the source must halt. */
    boolean apply(Change change, Position committed, Position published) {
        String table = change.table().table();
        List<String> own = rows.get(table);
        Coverage coverage = coverages.get(table);
        if (!(change instanceof RowChange row)) {
            own.removeIf(text -> !coverage.holds(committed) && text.charAt(table.length() + 2) < '5');
            return true;
        }
        SnapshotMark mark = SnapshotMark.of(row, row.table());
        Coverage.Admission admission =
                coverage.admit(mark, committed, published, own::isEmpty, () -> List.copyOf(coverages.values()));
        switch (admission) {
            case DROP, HALT -> {
                return admission == Coverage.Admission.DROP;
            }
            case START_OVER -> fill(table, List.of(), new Coverage(null, mark));
            case JOIN_SNAPSHOT -> coverages.put(table, new Coverage(null, mark));
            case WRITE, FIRST_CHANGE -> {}
        }
        for (List<Value> image : List.of(row.before(), row.after())) {
            own.removeIf(text -> table.equals("keyed")
                    && !image.isEmpty()
                    && text.startsWith("(keyed," + image.get(0).text() + ","));
        }
        if (!row.before().isEmpty()) {
            own.remove(text(table, row.before()));
        }
        if (!row.after().isEmpty()) {
            own.add(text(table, row.after()));
        }
        return true;
    }

    void fill(String table, List<String> state, Coverage coverage) {
        rows.get(table).clear();
        rows.get(table).addAll(of(table, state));
        coverages.put(table, coverage);
    }

    boolean equalsState(String table, List<String> state) {
        Collections.sort(rows.get(table));
        return rows.get(table).equals(of(table, state));
    }

    private static List<String> of(String table, List<String> state) {
        return state.stream().filter(row -> row.startsWith(table, 1)).toList();
    }

    private static String text(String table, List<Value> image) {
        return "(" + table + "," + image.get(0).text() + "," + image.get(1).text() + ")";
    }
}
