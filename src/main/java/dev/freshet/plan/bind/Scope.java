package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Unsupported;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The names that one query can see: its own FROM items and common tables, then those of the queries around it. */
public final class Scope {
    /** A column of a FROM item. */
    static final class Slot {
        final String name;
        /** Null for a column that the query does not use. */
        @Nullable
        Expression value;
        /** The key of its table, on which it depends. */
        List<Slot> key = List.of();
        /** Set for a table's column. */
        @Nullable
        ColumnType type;
        /** Whether an alias has given it another name, which its row does not follow. */
        boolean renamed;

        Slot(String name, @Nullable Expression value) {
            this.name = name;
            this.value = value;
        }

        Expression expression() {
            if (value == null) {
                throw new Unsupported("the column " + name + ", which PostgreSQL did not list as used");
            }
            return value;
        }
    }

    final Catalog catalog;
    final Column.Allocator columns;
    final Map<String, List<Slot>> aliases = new HashMap<>();
    /** The columns that USING merges. PostgreSQL prints them with no qualifier, and keeps their names unique. */
    final Map<String, Slot> merged = new HashMap<>();

    /** Where the query reads whole rows: for each alias, a value that is true until an outer join makes it NULL. */
    final Map<String, Slot> present = new HashMap<>();

    final Map<String, Supplier<Query>> commonTables = new HashMap<>();
    /** For the whole query: the base type of each column whose domain a scan takes off. */
    final Map<Column, String> baseTypes;
    /** Set while expressions over this query's groups are read. */
    @Nullable
    Grouping grouping;

    private final @Nullable Scope outer;
    private final Column first;

    Scope(Catalog catalog, Column.Allocator columns) {
        this(catalog, columns, null, new HashMap<>());
    }

    private Scope(Catalog catalog, Column.Allocator columns, @Nullable Scope outer, Map<Column, String> baseTypes) {
        this.baseTypes = baseTypes;
        this.catalog = catalog;
        this.columns = columns;
        this.outer = outer;
        this.first = columns.next();
    }

    Scope inner() {
        return new Scope(catalog, columns, this, baseTypes);
    }

    /** Whether the column is older than this query, and so belongs to one around it. */
    boolean isParameter(Column column) {
        return column.id() < first.id();
    }

    /** Without the names that come later, for a common table that is bound anew wherever it is read. */
    Scope asItIsNow() {
        Scope copy = new Scope(catalog, columns, outer, baseTypes);
        copy.commonTables.putAll(commonTables);
        return copy;
    }

    /** Enters a common table that is one tree, however often it is read. */
    void share(String name, Query query) {
        Query projected = query.projected(columns);
        commonTables.put(name, () -> projected);
    }

    Optional<Query> commonTable(String name) {
        return Optional.ofNullable(commonTables.get(name))
                .map(Supplier::get)
                .or(() -> outer == null ? Optional.empty() : outer.commonTable(name));
    }

    /** What {@code alias.column}, {@code alias.*} or a merged column's name stands for. */
    Optional<Expression> resolve(List<Term> reference) {
        String first = reference.get(0).name();
        if (reference.size() == 1 && merged.containsKey(first)) {
            return Optional.of(valueOf(reference, merged.get(first)));
        }
        if (reference.size() == 1 && outer != null && outer.outer == null) {
            // Since PostgreSQL 16 the outermost query, which only names its subquery's columns, does not qualify them.
            return aliases.values().stream()
                    .flatMap(List::stream)
                    .filter(slot -> slot.name.equals(first))
                    .findFirst()
                    .map(Slot::expression);
        }
        List<Slot> slots = reference.size() == 3 ? aliases.get(first) : null;
        if (slots == null) {
            return outer == null ? Optional.empty() : outer.resolve(reference);
        }
        if (reference.get(2).is("*")) {
            return Optional.of(wholeRow(slots, present.get(first)));
        }
        String name = reference.get(2).name();
        return slots.stream().filter(slot -> slot.name.equals(name)).findFirst().map(slot -> valueOf(reference, slot));
    }

    private Expression valueOf(List<Term> reference, Slot slot) {
        return grouping == null ? slot.expression() : grouping.column(reference, slot);
    }

    /** A record with the columns' names. On an outer join's null side it is NULL, not a row of NULLs. */
    private Expression wholeRow(List<Slot> slots, @Nullable Slot marker) {
        if (grouping != null || marker == null || slots.stream().anyMatch(slot -> slot.renamed)) {
            throw new Unsupported("a reference to a whole row that is grouped or has column aliases");
        }
        List<Expression.Part> parts =
                new ArrayList<>(List.of(new Expression.Text("SELECT \"freshet$row\" FROM (SELECT")));
        for (Slot slot : slots) {
            parts.add(slot.expression().asPart());
            parts.add(new Expression.Text(
                    "AS " + Sql.name(slot.name) + (slot.equals(slots.get(slots.size() - 1)) ? "" : ",")));
        }
        parts.add(new Expression.Text(") \"freshet$row\" WHERE"));
        parts.add(marker.expression().asPart());
        return new Expression(List.of(new Expression.Nested(false, new Expression(parts))));
    }
}
