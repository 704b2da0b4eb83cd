package dev.freshet.plan.delta.rule;

import static java.util.stream.Collectors.joining;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.InPlace;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * An operator as it is maintained. Between two refreshes its rows fall into three sets: unchanged, come and gone. The new
 * state is unchanged + come, and the old was unchanged + gone. Every row that comes is in the new state and every row that goes
 * was in the old, so no expression ever sees a row, or a pair of rows, that never existed.
 */
public abstract class Node {
    /** The stored column that a node's column is, unchanged. */
    public record Origin(Node holder, TableName table, TypedColumn column) {
        Optional<InPlace> inPlace() {
            return holder instanceof ChangeLogScan leaf
                    ? Optional.ofNullable(leaf.scan().table().inPlace())
                    : Optional.empty();
        }
    }

    /** At least the operator's columns; it adds those that the rules above it need. */
    public abstract List<Column> columns();

    public abstract List<Node> inputs();

    /** Columns that are never NULL and tell its rows apart; none if it has no such columns. */
    public List<Column> key() {
        return List.of();
    }

    /** Unlike the key, it has no row numbers in it, and no more columns than it needs. */
    public Optional<Identity> identity() {
        return Optional.empty();
    }

    public Optional<Origin> origin(Column column) {
        return Optional.empty();
    }

    /** A SELECT of the new state. */
    public abstract String rows(Evaluation evaluation);

    /** A SELECT of the unchanged rows. Only a node with a key is asked. */
    public String unchanged(Evaluation evaluation) {
        throw new IllegalStateException("A node without a key cannot tell its unchanged rows");
    }

    /** Called through {@link Evaluation#changes}. */
    public abstract Optional<String> changes(Evaluation evaluation);

    /** Its changes, among which may be rows that came and went again. A sum needs no more, and so spares the netting. */
    Optional<String> unnetted(Evaluation evaluation) {
        return evaluation.changes(this);
    }

    /** Whether working out its changes may read the current rows of its inputs, besides their changes. */
    public boolean readsInputs() {
        return false;
    }

    /** The tables that its {@link #rows} are read from, apart from hidden ones. */
    public Stream<ChangeLogScan> scans() {
        return inputs().stream().flatMap(Node::scans).distinct();
    }

    public abstract Explanation explain();

    /** Given that of each input. */
    public Volume volume(Function<Node, Volume> ofInputs) {
        return inputs().stream().map(ofInputs).reduce(Volume::joined).orElse(Volume.of(1, 0));
    }

    /** The unchanged rows of a node with a key. */
    public final String withoutChanged(Evaluation evaluation) {
        return evaluation
                .changedKeys(this)
                .map(changed -> "SELECT * FROM (%s) k WHERE NOT EXISTS (SELECT FROM (%s) d WHERE %s)"
                        .formatted(rows(evaluation), changed, same(key(), "k", "d")))
                .orElseGet(() -> rows(evaluation));
    }

    static String same(List<Column> key, String left, String right) {
        return Sql.all(key, column -> "%s.%s = %s.%2$s".formatted(left, column, right));
    }

    /** A select list from parts of which any may be empty. */
    public static String list(String... parts) {
        return Stream.of(parts).filter(part -> !part.isEmpty()).collect(joining(", "));
    }

    public static List<Column> union(Collection<Column> first, Collection<Column> second) {
        return Stream.concat(first.stream(), second.stream()).distinct().toList();
    }
}
