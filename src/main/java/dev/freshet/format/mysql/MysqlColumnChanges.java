package dev.freshet.format.mysql;

import dev.freshet.event.TableChange;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import lombok.RequiredArgsConstructor;

/**
 * The changes of columns in one ALTER TABLE. The server looks each up in the table as it was before the statement, wherever
 * the clause stands, and a mirror takes changes one at a time. So they are put in an order that has the same effect:
 *
 * <pre>
 * ADD a, RENAME b TO c, RENAME c TO b, DROP a
 * DROP a; RENAME b TO freshet$swapped; RENAME c TO b; RENAME freshet_swapped TO c; ADD a
 * </pre>
 */
@RequiredArgsConstructor
final class MysqlColumnChanges {
    private static final String SPARE_NAME = "freshet$swapped";

    private final TableName table;
    private final List<TableChange> drops = new ArrayList<>();
    private final List<TableChange.RenameColumn> renames = new ArrayList<>();
    private final List<TableChange> alterations = new ArrayList<>();
    private final List<TableChange> additions = new ArrayList<>();

    private final Set<String> freed = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> redefined = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> added = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> addedIfAbsent = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    void drop(String column) {
        freed.add(column);
        drops.add(new TableChange.DropColumn(table, column));
    }

    void rename(String column, String to) {
        (column.equalsIgnoreCase(to) ? redefined : freed).add(column);
        renames.add(new TableChange.RenameColumn(table, column, to));
    }

    /** The column keeps its name, and gets another definition or default. */
    void redefine(String column) {
        redefined.add(column);
    }

    /** Of a column under its new name. */
    void alter(TableChange change) {
        alterations.add(change);
    }

    void add(String column, boolean ifAbsent, List<TableChange> changes) {
        (ifAbsent ? addedIfAbsent : added).add(column);
        additions.addAll(changes);
    }

    List<TableChange> inOrder() {
        // Only MariaDB allows these two. The first may depend on which columns there were, and the second changes what
        // rows get.
        if (addedIfAbsent.stream().anyMatch(freed::contains)
                || redefined.stream().anyMatch(column -> added.contains(column) || addedIfAbsent.contains(column))) {
            throw new MysqlTokens.NotUnderstood();
        }
        List<TableChange> changes = new ArrayList<>(drops);
        changes.addAll(renamesInOrder());
        changes.addAll(alterations);
        changes.addAll(additions);
        return changes;
    }

    /** A rename waits until its new name is free. Where all wait for each other, one column steps aside. */
    private List<TableChange> renamesInOrder() {
        List<TableChange> ordered = new ArrayList<>();
        List<TableChange.RenameColumn> left = new ArrayList<>(renames);
        while (!left.isEmpty()) {
            TableChange.RenameColumn next = left.stream()
                    .filter(rename -> isFree(rename, left))
                    .findFirst()
                    .orElse(left.get(0));
            if (isFree(next, left)) {
                ordered.add(next);
            } else if (left.stream().anyMatch(rename -> rename.column().equals(SPARE_NAME))) {
                throw new MysqlTokens.NotUnderstood();
            } else {
                ordered.add(new TableChange.RenameColumn(table, next.column(), SPARE_NAME));
                left.add(new TableChange.RenameColumn(table, SPARE_NAME, next.to()));
            }
            left.remove(next);
        }
        return ordered;
    }

    private static boolean isFree(TableChange.RenameColumn rename, List<TableChange.RenameColumn> left) {
        return left.stream()
                .noneMatch(other -> !other.equals(rename) && other.column().equalsIgnoreCase(rename.to()));
    }
}
