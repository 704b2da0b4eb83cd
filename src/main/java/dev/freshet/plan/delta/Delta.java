package dev.freshet.plan.delta;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.bind.Query;
import dev.freshet.plan.delta.rule.ApplyChanges;
import dev.freshet.plan.delta.rule.ChangeLogScan;
import dev.freshet.plan.delta.rule.Evaluation;
import dev.freshet.plan.delta.rule.Explanation;
import dev.freshet.plan.delta.rule.HiddenTable;
import dev.freshet.plan.delta.rule.Lookups;
import dev.freshet.plan.delta.rule.Netting;
import dev.freshet.plan.delta.rule.Node;
import dev.freshet.plan.delta.rule.TableCopies;
import dev.freshet.plan.delta.rule.Volume;
import dev.freshet.plan.delta.rule.Workspace;
import dev.freshet.plan.rewrite.ExtractClockComparisons;
import dev.freshet.plan.rewrite.Rewrites;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Scan;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A query's delta: the hidden tables and indexes that it needs, and the steps that keep them and the view right. */
public final class Delta {
    /**
     * Raise this when a hidden table of any query comes to hold other rows or columns, or when earlier releases may have left wrong
     * rows. Each view is then rebuilt by its next task. SQL that only gets to the same rows another way needs no new number.
     */
    public static final int LAYOUT = 3;

    private final Node root;
    private final boolean sumsFloats;
    private final List<Column> outputs;
    private final ColumnTypes types;
    private final Set<Column> rangeColumns;
    /** Inputs come before the nodes that read them. */
    private final Set<Node> nodes = new LinkedHashSet<>();

    private final Set<Index> indexes = new LinkedHashSet<>();
    private final TableCopies copies = new TableCopies();
    private final Set<ChangeLogScan.Reading> repeated = new HashSet<>();
    private final Set<TableName> withSmallGroups;

    /**
     * Chooses the rules, or throws {@code Unsupported}.
     *
     * @param query one whose outputs are columns
     * @param rangeColumns the columns that say which of the view's partitions a row belongs to, at each level
     * @param vanishing a table whose rows may be gone when the delta runs, as {@link #applyLast} has it
     * @param tablePrefix begins the name of each hidden table
     */
    public Delta(
            Query query,
            Set<Column> rangeColumns,
            @Nullable TableName vanishing,
            Column.Allocator allocator,
            ColumnTypes.Describer describer,
            boolean utc,
            String tablePrefix) {
        this.types = new ColumnTypes(describer);
        this.outputs = query.columns();
        this.rangeColumns = rangeColumns;
        Operator rewritten = ExtractClockComparisons.rewrite(
                Rewrites.apply(query.operator(), outputs, types), types, allocator, utc);

        Lookups lookups;
        ChooseRules rules;
        do {
            lookups = new Lookups(types, allocator, tablePrefix, copies);
            rules = new ChooseRules(types, allocator, lookups, copies);
            nodes.clear();
            collect(rules.node(rewritten));
            reread(vanishing).forEach(copies::require);
        } while (copies.settle());
        this.root = rules.node(rewritten);
        this.sumsFloats = rules.sumsFloats();
        this.withSmallGroups = lookups.withSmallGroups();
        Set<ChangeLogScan.Reading> seen = new HashSet<>();
        for (Node node : nodes) {
            if (node instanceof ChangeLogScan scan && !seen.add(scan.reading())) {
                repeated.add(scan.reading());
            }
        }
        Set<TableName> hidden = Set.copyOf(hiddenTables());
        lookups.indexes().stream()
                .filter(index -> hidden.contains(index.table())
                        || !index.table().schema().equals(TableName.DATA))
                .forEach(indexes::add);
        for (HiddenTable store : stores()) {
            indexes.addAll(store.indexes());
            store.columns().stream()
                    .filter(rangeColumns::contains)
                    .limit(1)
                    .forEach(column -> indexes.addAll(Index.forEquality(store.table, types.typed(List.of(column)))));
        }
    }

    public List<ColumnType> outputTypes() {
        return outputs.stream().map(types::of).toList();
    }

    public List<TableName> hiddenTables() {
        return stores().stream().map(store -> store.table).toList();
    }

    /** The CREATE INDEX statements that would spare hidden copies of tables in place. The service never runs them. */
    public List<String> wantedIndexes() {
        return copies.statements();
    }

    /** On hidden tables, mirrors and other views; never on a table in place. */
    public Set<Index> indexes() {
        return indexes;
    }

    /** Whether it would have a further index if the table's statistics showed large groups. */
    public boolean expectsSmallGroupsIn(TableName table) {
        return withSmallGroups.contains(table);
    }

    /** The hidden tables and their columns. */
    public String structure() {
        return Sql.list(
                stores(),
                store -> store.table + " (" + Sql.list(types.typed(store.columns()), TypedColumn::definition) + ")");
    }

    public List<Explanation> explain() {
        return nodes.stream().map(Node::explain).toList();
    }

    /** The statements of a refresh in which every input has changed. */
    public List<String> statements(TableName view, List<TypedColumn> columns) {
        Rehearsal rehearsal = new Rehearsal();
        apply(evaluation(rehearsal), view, columns, false, null);
        return rehearsal.statements;
    }

    /** Whether a change makes any rule read rows that have not changed, beyond those that it joins. */
    public boolean rereads() {
        return stores().stream().anyMatch(HiddenTable::rereads);
    }

    /** About how many changed rows the busiest rule gets. */
    public double expectedChanges(Function<TableName, Volume> inputs) {
        Map<Node, Volume> volumes = new HashMap<>();
        for (Node node : nodes) {
            volumes.put(
                    node,
                    node instanceof ChangeLogScan scan
                            ? inputs.apply(scan.table())
                            : node.volume(input -> requireNonNull(volumes.get(input))));
        }
        return volumes.values().stream().mapToDouble(Volume::changes).max().orElse(0);
    }

    /** Whether it is unusable without its indexes. Any other delta reads a table once where an index is missing. */
    public boolean dependsOnIndexes() {
        return stores().stream().anyMatch(HiddenTable::looksUpOneByOne);
    }

    /** Columns of the view in which no two of its rows agree.
     *
     * @param nullable whether one of them may be NULL, as far as the query tells */
    public record Key(List<String> columns, boolean nullable) {}

    public Optional<Key> key(List<TypedColumn> columns) {
        return root.identity()
                .flatMap(identity -> identity.within(outputs))
                .map(identity -> new Key(
                        identity.columns().stream()
                                .map(column ->
                                        columns.get(outputs.indexOf(column)).name())
                                .toList(),
                        identity.nullable()));
    }

    /** What finds the view's rows that change. */
    public Optional<Index> index(TableName view, List<TypedColumn> columns) {
        return merge(view, columns).map(MergeChanges::index).or(() -> new RowMatch(columns).index(view));
    }

    public Evaluation evaluation(Workspace workspace) {
        return new Evaluation(workspace, types, rangeColumns, repeated, null);
    }

    /** The query with its sums of floats as exact as the view has them, from the inputs alone. Empty if it has no such sums. */
    public Optional<String> withExactSums() {
        return sumsFloats ? Optional.of(rows(evaluation(new Rehearsal()).withoutStored())) : Optional.empty();
    }

    /** How long the view's rows stay right with no change to its inputs, at least. The hidden tables must be up to date. */
    public Duration untilNextCrossing(Workspace workspace) {
        return Duration.ofSeconds(nodes.stream()
                .filter(Crossings.class::isInstance)
                .mapToLong(node -> workspace.number(((Crossings) node).secondsToNext(workspace.now())))
                .min()
                .orElse(Crossings.HORIZON_SECONDS));
    }

    /** Empties a region of the hidden tables. */
    public void forget(Evaluation whole, UnaryOperator<String> region) {
        Evaluation evaluation = whole.within(region);
        stores().stream()
                .filter(evaluation::isRanged)
                .forEach(store -> evaluation.workspace.execute(
                        "DELETE FROM %s WHERE %s".formatted(store.table.sql(), evaluation.visible(store))));
    }

    /** Makes and fills the hidden tables, within a region or everywhere, and returns a SELECT of the view's rows there. */
    public String build(Workspace workspace, @Nullable UnaryOperator<String> region) {
        Evaluation evaluation = evaluation(workspace).within(region);
        for (HiddenTable store : stores()) {
            workspace.execute(store.create());
            workspace.execute(store.fill(evaluation));
            indexes.stream()
                    .filter(index -> index.table().equals(store.table))
                    .forEach(index -> workspace.execute(index.create(false, workspace::exists)));
            workspace.execute("ANALYZE " + store.table.sql());
        }
        return rows(evaluation);
    }

    /**
     * Recomputes a region of the hidden tables, and returns a SELECT of the view's rows in it. The tables that no
     * partition has to itself first take their deltas, since the region is computed from them; the evaluation remembers those.
     */
    public String rebuild(Evaluation whole, UnaryOperator<String> region) {
        advanceShared(whole);
        forget(whole, region);
        Evaluation evaluation = whole.within(region);
        stores().stream()
                .filter(evaluation::isRanged)
                .forEach(store -> evaluation.workspace.execute(store.fill(evaluation)));
        return rows(evaluation);
    }

    /**
     * The view's change log.
     *
     * @param netted whether its readers must not see a row that comes and goes in one append
     * @param appending gives the common tables that append a SELECT of the weight and the view's columns
     */
    public record Log(boolean netted, UnaryOperator<String> appending) {}

    /**
     * Brings the hidden tables and the view up to date, and returns how many of the view's rows it wrote.
     *
     * @param goneFirst whether rows must go before others come, as under a unique index
     * @param log null where nobody reads the view's
     */
    public long apply(
            Evaluation evaluation, TableName view, List<TypedColumn> columns, boolean goneFirst, @Nullable Log log) {
        Optional<MergeChanges> merge = merge(view, columns);
        boolean oneStatement = !goneFirst && (log == null || merge.isPresent());
        Optional<Evaluation.Unwritten> unwritten = oneStatement && merge.isPresent()
                ? evaluation.lastChanges(root)
                : (oneStatement ? evaluation.changes(root) : evaluation.materializedChanges(root))
                        .map(select -> new Evaluation.Unwritten("", select));
        Optional<String> found = unwritten.map(Evaluation.Unwritten::select);
        if (found.isEmpty()) {
            return 0;
        }
        List<TypedColumn> matched = IntStream.range(0, columns.size())
                .mapToObj(at -> new TypedColumn(
                        outputs.get(at).toString(), columns.get(at).type()))
                .toList();
        String names = Column.list(outputs);
        String writes = unwritten.orElseThrow().writes();
        if (log != null) {
            String rows = "TABLE \"freshet$changes\"";
            String logged = "%s \"freshet$changes\" AS MATERIALIZED (SELECT w, %s FROM (%s) t), %s "
                    .formatted(
                            writes.isEmpty() ? "WITH" : writes + ",",
                            names,
                            found.get(),
                            log.appending()
                                    .apply(
                                            log.netted()
                                                    ? "SELECT sign(w)::int, %s FROM (%s) net, generate_series(1, abs(w))"
                                                            .formatted(
                                                                    names, Netting.net(new RowMatch(matched), rows, ""))
                                                    : rows));
            if (oneStatement) {
                return evaluation.workspace.execute(logged + merge.orElseThrow().statement(rows));
            }
            evaluation.workspace.execute(logged + "SELECT");
        }
        if (merge.isPresent()) {
            return (goneFirst ? Stream.of(" WHERE w < 0", " WHERE w > 0") : Stream.of(""))
                    .map(which -> "SELECT w, %s FROM (%s) t%s".formatted(names, found.get(), which))
                    .map(changes -> (writes + "\n" + merge.get().statement(changes)).strip())
                    .mapToLong(evaluation.workspace::execute)
                    .sum();
        }
        ApplyChanges apply = new ApplyChanges(
                view,
                new RowMatch(matched),
                columns.stream().map(TypedColumn::sql).toList(),
                outputs.stream().map(Column::toString).toList(),
                "");
        return evaluation.workspace.number(apply.statement(found.get()) + ApplyChanges.applied("count(*)"));
    }

    /**
     * Applies the last changes of a region whose rows the followed table no longer has, and returns how many of the view's rows it wrote. As
     * in {@link #rebuild}, the tables that no partition has to itself first take their deltas, and the evaluation remembers only those.
     *
     * @param dropped has the region's pending changes as those of the followed table
     */
    public long applyLast(
            Evaluation whole,
            Workspace dropped,
            UnaryOperator<String> region,
            TableName view,
            List<TypedColumn> columns,
            boolean goneFirst,
            @Nullable Log log) {
        advanceShared(whole);
        return apply(whole.within(region, dropped), view, columns, goneFirst, log);
    }

    private void advanceShared(Evaluation whole) {
        stores().stream().filter(store -> !whole.isRanged(store)).forEach(whole::changes);
    }

    /** The scans of a table whose current rows some rule reads. */
    private List<Scan> reread(@Nullable TableName table) {
        return nodes.stream()
                .filter(Node::readsInputs)
                .flatMap(node -> node.inputs().stream())
                .flatMap(Node::scans)
                .filter(leaf -> leaf.table().equals(table))
                .map(ChangeLogScan::scan)
                .toList();
    }

    private Optional<MergeChanges> merge(TableName view, List<TypedColumn> columns) {
        return root.identity()
                .flatMap(identity -> identity.within(outputs))
                .map(identity -> new MergeChanges(
                        view,
                        columns,
                        identity.columns().stream()
                                .map(outputs::indexOf)
                                .map(columns::get)
                                .toList(),
                        identity.nullable()))
                // The pairing takes twice the view's columns, and a SELECT has at most 1,664.
                .filter(merge -> columns.size() <= 800
                        && merge.identity().stream()
                                .allMatch(column -> column.type().isHashable()));
    }

    private String rows(Evaluation evaluation) {
        return "SELECT %s FROM (%s) t".formatted(Column.list(outputs), root.rows(evaluation));
    }

    private List<HiddenTable> stores() {
        return nodes.stream()
                .filter(HiddenTable.class::isInstance)
                .map(HiddenTable.class::cast)
                .toList();
    }

    private void collect(Node node) {
        if (!nodes.contains(node)) {
            node.inputs().forEach(this::collect);
            nodes.add(node);
        }
    }

    /** Notes statements instead of running them. */
    private static final class Rehearsal implements Workspace {
        final List<String> statements = new ArrayList<>();

        @Override
        public Optional<String> unapplied(TableName table, String weight, String columns) {
            return Optional.of(
                    "SELECT %s FROM %s".formatted(Node.list(weight, columns), Sql.name("change log of " + table)));
        }

        @Override
        public Optional<String> materialize(String writes, String select, List<TypedColumn> columns) {
            String table = "delta_" + (statements.size() + 1);
            statements.add("CREATE TEMP TABLE " + table + " AS " + (writes.strip() + "\n" + select).strip());
            return Optional.of("TABLE " + table);
        }

        @Override
        public String searchable(String kept, List<TypedColumn> key) {
            return kept;
        }

        @Override
        public String now() {
            return "now()";
        }

        @Override
        public String then() {
            return "\"the last task's instant\"";
        }

        @Override
        public boolean exists(String select) {
            return true;
        }

        @Override
        public long number(String select) {
            return execute(select);
        }

        @Override
        public long execute(String statement) {
            statements.add(statement);
            return 0;
        }
    }
}
