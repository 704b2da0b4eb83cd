package dev.freshet.queries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Wait;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** The 22 TPC-H queries at scale factor 0.01, as strict views, with inserts, updates and deletes on every table. */
class TpchTest {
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
    private final Map<String, List<ObjectNode>> rows = new TreeMap<>();
    private final Map<String, List<ObjectNode>> absent = new TreeMap<>();

    @Test
    void everyQueryStaysRight() {
        try (Feed feed = Feed.of("freshet-json")) {
            TpchTable.getTables().forEach(table -> load(feed, table));
            feed.kafka.flush();
            Wait.patiently(Duration.ofMinutes(3))
                    .pollInterval(Duration.ofMillis(500))
                    .until(() ->
                            feed.api.get("sources/" + feed.name).path("lag").asLong() == 0);
            feed.api.drained(feed.name);
            Map<String, String> queries = new LinkedHashMap<>();
            IntStream.rangeClosed(1, 22).forEach(number -> queries.put("q" + number, feed.own(query(number))));
            queries.forEach((view, query) ->
                    feed.api.define(view, query, "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}"));
            Set<String> moved = new HashSet<>();
            for (int round = 0; round < 3; round++) {
                for (String table : round == 0 ? Set.<String>of() : rows.keySet()) {
                    change(feed, table);
                }
                feed.kafka.flush();
                feed.api.drained(feed.name);
                queries.forEach((view, query) -> {
                    List<String> before = feed.rows("TABLE views." + view);
                    assertThat(Api.result(feed.api.refreshed(view, "{}")))
                            .as(view)
                            .isEqualTo("SUCCESS / null / null");
                    List<String> after = feed.rows("TABLE views." + view);
                    assertThat(after).as(view).isEqualTo(feed.rows(query));
                    if (!before.isEmpty() && !before.equals(after)) {
                        moved.add(view);
                    }
                });
            }
            assertThat(moved).as("the views whose rows the changes moved").hasSizeGreaterThan(16);
        }
    }

    private static String query(int number) {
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

    /** One row in twenty is held back, to be inserted later. */
    private <E extends TpchEntity> void load(Feed feed, TpchTable<E> table) {
        String name = table.getTableName();
        ObjectNode create = operation(feed, "create_table", name);
        table.getColumns()
                .forEach(column -> create.withArray("columns")
                        .addObject()
                        .put("name", column.getColumnName())
                        .put("type", type(column)));
        Stream.of(KEYS.get(name).split(",", -1)).forEach(create.withArray("key")::add);
        feed.send(create.toString());
        rows.put(name, new ArrayList<>());
        absent.put(name, new ArrayList<>());
        for (E entity : table.createGenerator(0.01, 1, 1)) {
            ObjectNode row = Api.JSON.createObjectNode();
            String[] values = entity.toLine().split("\\|", -1);
            IntStream.range(0, table.getColumns().size())
                    .forEach(at -> row.put(table.getColumns().get(at).getColumnName(), values[at]));
            boolean heldBack = (rows.get(name).size() + absent.get(name).size()) % 20 == 0;
            (heldBack ? absent : rows).get(name).add(row);
            if (!heldBack) {
                send(feed, "insert", name, "after", row);
            }
        }
    }

    /** An update takes one column's value from another row. A nation or a region keeps its name, which the queries ask for. */
    private void change(Feed feed, String table) {
        List<ObjectNode> present = rows.get(table);
        boolean named = present.size() < 30;
        for (int left = Math.max(1, present.size() / 60); left > 0; left--) {
            ObjectNode inserted = absent.get(table).remove(0);
            present.add(inserted);
            send(feed, "insert", table, "after", inserted);
            ObjectNode updated = present.get(random.nextInt(present.size()));
            List<String> columns = updated.propertyNames().stream()
                    .filter(column -> !KEYS.get(table).contains(column) && !(named && column.endsWith("_name")))
                    .toList();
            String column = columns.get(random.nextInt(columns.size()));
            updated.set(column, present.get(random.nextInt(present.size())).get(column));
            send(feed, "update", table, "after", updated);
            ObjectNode deleted = present.remove(named ? 0 : random.nextInt(present.size()));
            absent.get(table).add(deleted);
            send(feed, "delete", table, "before", deleted);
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

    private static void send(Feed feed, String op, String table, String image, ObjectNode row) {
        feed.kafka.send(
                feed.name, 0, null, operation(feed, op, table).set(image, row).toString());
    }

    private static ObjectNode operation(Feed feed, String op, String table) {
        return Api.JSON.createObjectNode().put("op", op).put("table", feed.name + "." + table);
    }
}
