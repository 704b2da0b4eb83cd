package dev.freshet.queries;

import dev.freshet.rig.Api;
import dev.freshet.rig.Folders;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** TPC-H's tables as freshet-json records, changes to them, and its queries in PostgreSQL's dialect over the schema {@code shop}. */
public final class Tpch {
    private static final Map<String, String> KEYS = Map.of(
            "region",
            "r_regionkey",
            "nation",
            "n_nationkey",
            "supplier",
            "s_suppkey",
            "customer",
            "c_custkey",
            "part",
            "p_partkey",
            "partsupp",
            "ps_partkey,ps_suppkey",
            "orders",
            "o_orderkey",
            "lineitem",
            "l_orderkey,l_linenumber");

    private final Random random = new Random(1);
    /** As the generator's lines, in which form scale factor 1 fits in memory. */
    private final Map<String, List<String>> rows = new TreeMap<>();

    private final Map<String, List<String>> absent = new TreeMap<>();
    private final Map<String, List<String>> columns = new TreeMap<>();
    private final String schema;
    private final Consumer<String> sink;
    /** The orders and items that the last turnover took away. */
    private final Map<String, List<String>> gone = new TreeMap<>();

    /** Without {@code sendsRows}, the sink gets only the tables, and their rows are for {@link #export}. */
    public Tpch(String schema, double scale, boolean sendsRows, Consumer<String> sink) {
        this.schema = schema;
        this.sink = sink;
        TpchTable.getTables().forEach(table -> load(table, scale));
        if (sendsRows) {
            rows.forEach((table, lines) -> lines.forEach(line -> send("insert", table, "after", line)));
        }
    }

    /** Hands each table's name and rows over, as the generator's lines. */
    public void export(BiConsumer<String, List<String>> loader) {
        rows.forEach(loader);
    }

    /** So many of the orders go, with their items, and those that went the last time come back. */
    public void turnOver(double share) {
        List<String> orders = rows.get("orders");
        Set<String> keys = random.ints((long) (orders.size() * share), 0, orders.size())
                .mapToObj(at -> orderKey(orders.get(at)))
                .collect(Collectors.toSet());
        for (String table : List.of("orders", "lineitem")) {
            Map<Boolean, List<String>> going = rows.get(table).stream()
                    .collect(Collectors.partitioningBy(
                            line -> keys.contains(orderKey(line)), Collectors.toCollection(ArrayList::new)));
            List<String> coming = gone.getOrDefault(table, List.of());
            going.get(true).forEach(line -> send("delete", table, "before", line));
            coming.forEach(line -> send("insert", table, "after", line));
            going.get(false).addAll(coming);
            rows.put(table, going.get(false));
            gone.put(table, going.get(true));
        }
    }

    private static String orderKey(String line) {
        return line.substring(0, line.indexOf('|'));
    }

    /** Changes this share of every table's rows, a third each by insert, update and delete; and at least so many by each. */
    public void change(double share, int least) {
        rows.keySet()
                .forEach(table ->
                        change(table, Math.max(least, (int) (rows.get(table).size() * share / 3))));
    }

    public static String query(int number) {
        String text = Folders.resource("io/trino/tpch/queries/q" + number + ".sql")
                .replaceAll("--.*", "")
                .strip()
                .replaceFirst(";$", "");
        return text.replaceFirst("(?s)CREATE OR REPLACE VIEW revenue AS(.*?);", "WITH revenue AS ($1)")
                .replaceAll(
                        "(?<![.\\w])(?<!AS )(" + String.join("|", KEYS.keySet()) + ")\\b(?=\\s*(?:,\\s*(?:"
                                + String.join("|", KEYS.keySet()) + "|revenue)\\b|WHERE|GROUP|LEFT|ON|[nl]\\d))",
                        "shop.$1");
    }

    /** One row in twenty-five is held back, to be inserted later. */
    private <E extends TpchEntity> void load(TpchTable<E> table, double scale) {
        String name = table.getTableName();
        ObjectNode create = operation("create_table", name);
        table.getColumns()
                .forEach(column -> create.withArray("columns")
                        .addObject()
                        .put("name", column.getColumnName())
                        .put("type", type(column)));
        Stream.of(KEYS.get(name).split(",", -1)).forEach(create.withArray("key")::add);
        sink.accept(create.toString());
        rows.put(name, new ArrayList<>());
        absent.put(name, new ArrayList<>());
        columns.put(
                name, table.getColumns().stream().map(TpchColumn::getColumnName).toList());
        for (E entity : table.createGenerator(scale, 1, 1)) {
            String row = entity.toLine();
            boolean heldBack = (rows.get(name).size() + absent.get(name).size()) % 25 == 0;
            (heldBack ? absent : rows).get(name).add(row);
        }
    }

    /** An update takes one column's value from another row. A nation or a region keeps its name, which the queries ask for. */
    private void change(String table, int each) {
        List<String> present = rows.get(table);
        List<String> names = columns.get(table);
        boolean named = present.size() < 30;
        List<String> changing = names.stream()
                .filter(column -> !KEYS.get(table).contains(column) && !(named && column.endsWith("_name")))
                .toList();
        for (int left = each; left > 0; left--) {
            String inserted = absent.get(table).remove(0);
            present.add(inserted);
            send("insert", table, "after", inserted);
            int updated = random.nextInt(present.size());
            int column = names.indexOf(changing.get(random.nextInt(changing.size())));
            String[] values = values(present.get(updated));
            values[column] = values(present.get(random.nextInt(present.size())))[column];
            present.set(updated, String.join("|", values));
            send("update", table, "after", present.get(updated));
            String deleted = present.remove(named ? 0 : random.nextInt(present.size()));
            absent.get(table).add(deleted);
            send("delete", table, "before", deleted);
        }
    }

    private static String type(TpchColumn<?> column) {
        return switch (column.getType().getBase()) {
            case IDENTIFIER -> "bigint";
            case INTEGER -> "int";
            case DATE -> "date";
            case DOUBLE -> "numeric(15,2)";
            case VARCHAR -> "varchar(" + column.getType().getPrecision().orElseThrow() + ")";
        };
    }

    private static String[] values(String line) {
        return line.split("\\|", -1);
    }

    private void send(String op, String table, String image, String line) {
        ObjectNode row = Api.JSON.createObjectNode();
        String[] values = values(line);
        IntStream.range(0, columns.get(table).size())
                .forEach(at -> row.put(columns.get(table).get(at), values[at]));
        sink.accept(operation(op, table).set(image, row).toString());
    }

    private ObjectNode operation(String op, String table) {
        return Api.JSON.createObjectNode().put("op", op).put("table", schema + "." + table);
    }
}
