package dev.freshet.view.storage;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what one statement of a delta hands to the next. Making, analysing and dropping a temporary table takes milliseconds, and leaves dead rows in the catalog. So a few rows
 * are kept as arrays in settings of the transaction, one for each column. The planner reads those too, and so knows how many rows there are.
 */
public final class Intermediates {
    /** A statement that has written gave more rows than settings should hold. The transaction must start again, with tables. */
    public static final class Overflow extends RuntimeException {

        Overflow() {
            super("A small change has had a large result");
        }
    }

    static final int MOST_WITH_KEPT_PLANS = 250;

    private static final AtomicLong TABLES = new AtomicLong();
    private static final int MOST_ROWS = 20_000;
    private static final int MOST_BYTES = 8 << 20;
    private static final int MOST_COLUMNS = 200;
    private static final int MOST_UNINDEXED = 1_000;
    private static final int INDEX_COLUMNS = 32;
    private static final int INDEX_BYTES = 2_000;
    private static final int SHORT_COLUMNS = 4;
    private static final String TABLE = "TABLE ";

    private final Database database;
    /** The number of rows of each SELECT that was handed out. */
    private final Map<String, Long> sizes = new HashMap<>();

    private boolean few;

    /** Begins each statement while their plans are kept. */
    private @Nullable String planLabel;

    private int settings;

    /** {@code few} says whether the results are expected to be small. */
    Intermediates(Database database, boolean few) {
        this.database = database;
        this.few = few;
    }

    /**
     * Runs a delta as prepared statements, since planning those of a few rows takes longer than running them. PostgreSQL keeps a plan for
     * each text, so a plan is used again only under the same label. Once a result is larger, the statements after it are planned afresh.
     */
    long withKeptPlans(String label, LongSupplier delta) {
        planLabel = "/* " + label + " */ ";
        try {
            return delta.getAsLong();
        } finally {
            planLabel = null;
        }
    }

    /** If so, a statement must read the view's position itself. Otherwise it must not: the task may have moved that by then. */
    boolean keepsPlans() {
        return planLabel != null;
    }

    long number(String select) {
        return planLabel == null ? database.number(select) : database.prepared(planLabel + select);
    }

    long execute(String statement) {
        return planLabel == null ? database.execute(statement) : database.prepared(planLabel + statement);
    }

    /** See {@code Workspace.materialize}. */
    Optional<String> keep(String writes, String select, List<TypedColumn> columns) {
        if (!few
                || columns.size() > MOST_COLUMNS
                || !columns.stream().map(TypedColumn::type).allMatch(Intermediates::fitsASetting)) {
            return inTable(writes, select, columns);
        }
        Map<TypedColumn, String> names = new LinkedHashMap<>();
        columns.forEach(column -> names.put(column, "'freshet.delta_" + ++settings + "'"));
        String lengths = columns.stream()
                .filter(column -> !column.type().isAlwaysShort())
                .map(column -> "coalesce(octet_length(%s%s), 0)::bigint"
                        .formatted(column.sql(), column.type().isString() ? "" : "::text"))
                .collect(joining(" + "));
        long rows = number(Sql.of("""
                ${writes} SELECT CASE WHEN count(*) > ${most} OR NOT bool_and(fits) THEN -1 ELSE count(*) END, ${kept}
                FROM (SELECT *, ${fits} AS fits FROM (${select}) t LIMIT ${most} + 1) t""")
                .with("writes", writes)
                .with("most", MOST_ROWS)
                .with(
                        "kept",
                        Sql.list(
                                columns,
                                column -> "set_config(%s, (array_agg(%s) FILTER (WHERE fits))::text, true) IS NULL"
                                        .formatted(names.get(column), column.sql())))
                .with(
                        "fits",
                        lengths.isEmpty()
                                ? "true"
                                : "sum(" + lengths + ") OVER (ROWS UNBOUNDED PRECEDING) < " + MOST_BYTES)
                .with("select", select)
                .text());
        planLabel = rows > MOST_WITH_KEPT_PLANS ? null : planLabel;
        if (rows < 0) {
            if (!writes.isEmpty()) {
                throw new Overflow();
            }
            few = false;
            return inTable(writes, select, columns);
        }
        return rows == 0 ? Optional.empty() : Optional.of(counted(fromSettings(names), rows));
    }

    /**
     * See {@code Workspace.searchable}. The planner often expects one row of a join on several columns, and then goes through the kept rows once for each row that the join
     * really has. With an index, that plan is cheap too.
     */
    String searchable(String kept, List<TypedColumn> key) {
        if (requireNonNull(sizes.get(kept)) <= MOST_UNINDEXED) {
            return kept;
        }
        String select = kept.startsWith(TABLE) ? kept : inTable("", kept, key).orElseThrow();
        String columns = TypedColumn.names(key.stream().limit(INDEX_COLUMNS).toList());
        // One table's key has fitted a b-tree's entry before. The keys of a join's tables together may not.
        if ((key.size() <= SHORT_COLUMNS
                        && key.stream().allMatch(column -> column.type().isAlwaysShort()))
                || !database.exists("SELECT FROM (%s) t WHERE pg_column_size(ROW(%s)) > %d"
                        .formatted(select, columns, INDEX_BYTES))) {
            database.execute("CREATE INDEX ON %s (%s)".formatted(select.substring(TABLE.length()), columns));
        }
        return select;
    }

    private String counted(String select, long rows) {
        sizes.put(select, rows);
        return select;
    }

    private static String fromSettings(Map<TypedColumn, String> names) {
        List<TypedColumn> columns = List.copyOf(names.keySet());
        return Sql.of("SELECT ${columns} FROM unnest(${arrays}) t (${names})")
                .with(
                        "columns",
                        Sql.list(
                                columns,
                                column -> column.type().collation() == null
                                        ? column.sql()
                                        : column.sql() + " COLLATE "
                                                + column.type().collation() + " AS " + column.sql()))
                .with(
                        "arrays",
                        Sql.list(
                                columns,
                                column -> "current_setting(%s)::%s[]"
                                        .formatted(
                                                names.get(column), column.type().name())))
                .with("names", TypedColumn.names(columns))
                .text();
    }

    /** Read from text, a value has the default collation, where a domain or a name has its type's. */
    private static boolean fitsASetting(ColumnType type) {
        return type.isString()
                ? type.name().equals(type.underlying())
                : type.isShort() && !type.base().equals("name");
    }

    /** A small sample gives the planner what it needs most, the number of rows. */
    private Optional<String> inTable(String writes, String select, List<TypedColumn> columns) {
        planLabel = null;
        String table = "delta_" + TABLES.incrementAndGet();
        long rows = database.execute("CREATE TEMP TABLE %s ON COMMIT DROP AS %s SELECT %s FROM (%s) t"
                .formatted(table, writes, TypedColumn.names(columns), select));
        if (rows == 0) {
            return Optional.empty();
        }
        database.execute(
                "SET LOCAL default_statistics_target = 1; ANALYZE %s; SET LOCAL default_statistics_target = DEFAULT"
                        .formatted(table));
        return Optional.of(counted(TABLE + table, rows));
    }
}
