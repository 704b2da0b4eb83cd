package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Project;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Columns in which no two of a node's rows agree, and which keep their values while the rest of a row changes: a table's
 * key, or the keys of a group.
 *
 * @param nullable whether one of them can be NULL, which then counts as a value
 */
public record Identity(List<Column> columns, boolean nullable) {
    /** With no columns, there is none. */
    public static Optional<Identity> of(List<Column> columns, boolean nullable) {
        return columns.isEmpty() ? Optional.empty() : Optional.of(new Identity(columns, nullable));
    }

    public Identity and(Identity other) {
        return new Identity(Node.union(columns, other.columns), nullable || other.nullable);
    }

    /** Under the names that a projection gives the columns, if it keeps them all. */
    public Optional<Identity> through(Project project) {
        List<Column> renamed = columns.stream()
                .flatMap(column -> project.passing(column).stream())
                .toList();
        return of(renamed, nullable).filter(kept -> renamed.size() == columns.size() && !project.expands());
    }

    public Optional<Identity> within(Collection<Column> kept) {
        return Optional.of(this).filter(same -> kept.containsAll(columns));
    }
}
