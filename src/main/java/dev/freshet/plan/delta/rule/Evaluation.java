package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** One walk over a plan, within some of the view's partitions or all. Each node's changes are worked out once. */
@RequiredArgsConstructor
public final class Evaluation {
    public final Workspace workspace;

    private final ColumnTypes types;
    private final Set<Column> rangeColumns;
    private final Set<ChangeLogScan.Reading> repeated;
    private final Map<Node, Optional<String>> changes = new HashMap<>();
    private final Set<String> materialized = new HashSet<>();
    /** Those of the materialized SELECTs that the workspace does not know, since they only rename what it has kept. */
    private final Set<String> derived = new HashSet<>();

    private final Map<Node, String> changedKeys = new HashMap<>();
    private final @Nullable UnaryOperator<String> region;
    private final Map<ChangeLogScan.Reading, Optional<String>> netted = new HashMap<>();
    private boolean ignoresStored;

    /** The node whose writes are left to the statement that writes the view, and their WITH clause once they are known. */
    private @Nullable Node last;

    private String lastWrites = "";

    /** An evaluation in which rows come from the inputs alone, and from no hidden table. */
    public Evaluation withoutStored() {
        Evaluation fresh = within(region);
        fresh.ignoresStored = true;
        return fresh;
    }

    boolean ignoresStored() {
        return ignoresStored;
    }

    /**
     * An evaluation that sees only the rows whose partition column meets a condition. It knows the changes that this one has
     * worked out; what it works out itself is its own, and can be rolled back.
     */
    public Evaluation within(@Nullable UnaryOperator<String> condition) {
        return within(condition, workspace);
    }

    /** The same, with the changes that it does not know yet taken from another workspace. */
    public Evaluation within(@Nullable UnaryOperator<String> condition, Workspace other) {
        Evaluation part = new Evaluation(other, types, rangeColumns, repeated, condition);
        if (other.equals(workspace)) {
            part.netted.putAll(netted);
        }
        part.changes.putAll(changes);
        part.materialized.addAll(materialized);
        part.changedKeys.putAll(changedKeys);
        part.derived.addAll(derived);
        return part;
    }

    /** A SELECT of the node's changed rows, with {@code w} as 1 or -1. Asking brings its hidden tables up to date. */
    public Optional<String> changes(Node node) {
        Optional<String> known = changes.get(node);
        if (known == null) {
            known = node.changes(this);
            changes.put(node, known);
        }
        return known;
    }

    /** Whether several of the plan's scans read a table in this way. */
    boolean isRepeated(ChangeLogScan.Reading reading) {
        return repeated.contains(reading);
    }

    Optional<String> once(ChangeLogScan.Reading reading, Supplier<Optional<String>> netting) {
        return netted.computeIfAbsent(reading, first -> netting.get());
    }

    /** Notes that a SELECT of kept rows is as cheap to read again as those are. */
    String derived(String select) {
        materialized.add(select);
        derived.add(select);
        return select;
    }

    /** A SELECT of changes, and the WITH clause that it needs, which may be empty. */
    public record Unwritten(String writes, String select) {}

    /**
     * The root's changes, for one statement that reads them once. Where only filters and projections lie between the root
     * and an aggregate's counters, that statement must write those too. The planner takes the changes of other hidden
     * tables for thousands, and would read the whole view, so those are kept and counted first.
     */
    public Optional<Unwritten> lastChanges(Node root) {
        Node below = root;
        while (below instanceof Linear) {
            below = below.inputs().get(0);
        }
        last = below instanceof Counters ? below : null;
        return changes(root).map(select -> new Unwritten(lastWrites, select));
    }

    /** The same, worked out once: for a rule that reads them more than once. */
    public Optional<String> materializedChanges(Node node) {
        Optional<String> stored = changes(node)
                .flatMap(select -> materialized.contains(select) ? Optional.of(select) : materialize(node, select));
        changes.put(node, stored);
        return stored;
    }

    /** A SELECT of the keys of the node's changed rows, for a rule that looks rows up in them. */
    Optional<String> changedKeys(Node node) {
        return materializedChanges(node)
                .map(kept -> changedKeys.computeIfAbsent(
                        node,
                        any -> (derived.contains(kept) ? materialize(kept, node.key()) : Optional.of(kept))
                                .map(keys -> workspace.searchable(keys, types.typed(node.key())))
                                .orElse(kept)));
    }

    public Optional<String> materialize(String select, List<Column> columns) {
        return workspace.materialize("", select, types.typed(columns));
    }

    /** Of a node's changes. */
    public Optional<String> materialize(Node node, String select) {
        return written(node, "", select);
    }

    /** Of the changes that a WITH clause makes to a node's hidden table. */
    Optional<String> written(Node node, String writes, String select) {
        if (node.equals(last) && !writes.isEmpty()) {
            lastWrites = writes;
            // OFFSET keeps the conditions above from rows that are no changes.
            return Optional.of(select + " OFFSET 0");
        }
        return keepChanges(writes, select, node.columns());
    }

    /** Of changes that have these columns and a weight. */
    public Optional<String> keepChanges(String writes, String select, List<Column> changed) {
        List<TypedColumn> columns = Stream.concat(
                        types.typed(changed).stream(), Stream.of(new TypedColumn("w", ColumnType.of("integer"))))
                .toList();
        Optional<String> kept = workspace.materialize(writes, select, columns);
        kept.ifPresent(materialized::add);
        return kept;
    }

    public boolean isRanged(Node node) {
        return !Collections.disjoint(node.columns(), rangeColumns);
    }

    /** The condition on a stored node's rows for this evaluation to see them. */
    public String visible(Node node) {
        UnaryOperator<String> condition = region;
        return condition == null
                ? "true"
                : node.columns().stream()
                        .filter(rangeColumns::contains)
                        .findFirst()
                        .map(column -> condition.apply(column.toString()))
                        .orElse("true");
    }

    String restrict(Node node, String select) {
        String condition = visible(node);
        return condition.equals("true") ? select : "SELECT * FROM (%s) t WHERE %s".formatted(select, condition);
    }
}
