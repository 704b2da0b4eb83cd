package dev.freshet.queries;

import static java.util.stream.Collectors.joining;

import dev.freshet.rig.Folders;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The queries of {@code corpus/views.sql}, and random changes to the tables that they read. */
final class Corpus {
    record Entry(String name, String kind, String partitionBy, String query) {}

    private static final List<String> MONTHS = List.of("2026-01-01", "2026-02-01", "2026-03-01", "2026-04-01");

    private final Random random;
    private final Set<String> dropped = new HashSet<>();

    Corpus(long seed) {
        random = new Random(seed);
    }

    static List<Entry> entries() {
        return Pattern.compile("(?s)-- (\\w+) \\| (\\w+)(?: \\| (\\w+))?\\n(.*?);")
                .matcher(Folders.resource("corpus/views.sql"))
                .results()
                .map(found -> new Entry(found.group(1), found.group(2), found.group(3), found.group(4)))
                .toList();
    }

    static String schema() {
        return Folders.resource("corpus/schema.sql")
                + Stream.of("", "_p202601", "_p202602", "_p202603")
                        .map(leaf -> "ALTER TABLE shop.clicks" + leaf + " REPLICA IDENTITY FULL;")
                        .collect(joining());
    }

    /** Inserts, updates and deletes on some of the tables, with few distinct values and many NULLs. */
    String changes(int count) {
        List<Supplier<String>> tables = new ArrayList<>(
                List.of(this::customer, this::product, this::order, this::order, this::item, this::click));
        Collections.shuffle(tables, random);
        List<Supplier<String>> chosen =
                tables.subList(0, count > 30 ? tables.size() : 1 + random.nextInt(tables.size()));
        return Stream.generate(() -> chosen.get(random.nextInt(chosen.size())).get())
                .limit(count)
                .collect(joining(";\n"));
    }

    /** Truncates or drops a partition, or adds one that was dropped. */
    String partitionDdl() {
        String table = pick("orders", "clicks");
        int month = random.nextInt(3);
        String leaf = "shop." + table + "_p20260" + (month + 1);
        if (dropped.remove(table + month)) {
            return "CREATE TABLE %1$s PARTITION OF shop.%2$s FOR VALUES FROM ('%3$s') TO ('%4$s'); ALTER TABLE %1$s REPLICA IDENTITY FULL"
                    .formatted(leaf, table, MONTHS.get(month), MONTHS.get(month + 1));
        }
        if (random.nextBoolean() || dropped.stream().anyMatch(name -> name.startsWith(table))) {
            return "TRUNCATE " + leaf;
        }
        dropped.add(table + month);
        return "DROP TABLE " + leaf;
    }

    private String customer() {
        return keyed(
                "customers",
                "id",
                String.valueOf(random.nextInt(8)),
                "name, region, tier, referrer_id",
                maybe("'ann'", "'bo'", "'it''s'"),
                maybe("'north'", "'south'"),
                maybe("1", "2", "3"),
                maybe("0", "1", "2", "5"));
    }

    private String product() {
        return keyed(
                "products",
                "id",
                String.valueOf(random.nextInt(8)),
                "name, category, price, weight, tags, attrs",
                maybe("'nut'", "'bolt'"),
                maybe("'a'", "'b'"),
                maybe("1.50", "2.25", "9.99", "'NaN'"),
                maybe("0.5", "2", "0.25", "'NaN'"),
                maybe("'{}'", "'{sale}'", "'{sale,new,new}'", "'{NULL,x}'"),
                maybe("'{\"colour\": \"red\"}'", "'{\"n\": 1.0}'", "'[]'"));
    }

    private String order() {
        if (random.nextInt(10) == 0) {
            return "UPDATE shop.orders SET dt = %2$s WHERE (id, dt) = (SELECT id, dt FROM shop.orders WHERE id = %1$d ORDER BY dt LIMIT 1) AND (%1$d, %2$s::date) NOT IN (SELECT id, dt FROM shop.orders)"
                    .formatted(random.nextInt(10), day("orders"));
        }
        return keyed(
                "orders",
                "id, dt",
                random.nextInt(10) + ", " + day("orders"),
                "customer_id, status, amount, placed_at",
                maybe("0", "1", "2", "3", "9"),
                maybe("'paid'", "'void'", "'new'"),
                maybe("10.00", "55.50", "95.25", "0"),
                maybe("'2026-01-01 18:45+00'", "'2026-01-01 23:10+00'"));
    }

    private String item() {
        return keyed(
                "order_items",
                "order_id, line",
                random.nextInt(10) + ", " + random.nextInt(2),
                "product_id, quantity, discount",
                maybe("0", "1", "2", "7"),
                maybe("1", "2", "5"),
                maybe("0.1", "0.25", "0.125", "3", "'NaN'", "'Infinity'"));
    }

    private String click() {
        String values =
                String.join(", ", day("clicks"), maybe("0", "1", "2"), maybe("'home'", "'cart'"), maybe("1", "8"));
        String one =
                "(tableoid, ctid) = (SELECT tableoid, ctid FROM shop.clicks ORDER BY md5(ROW(dt, customer_id, page, millis, %d)::text) LIMIT 1)"
                        .formatted(random.nextInt(1000));
        return switch (random.nextInt(5)) {
            case 0 -> "DELETE FROM shop.clicks WHERE " + one;
            case 1 -> "UPDATE shop.clicks SET (dt, customer_id, page, millis) = (%s) WHERE %s".formatted(values, one);
            case 2 -> "INSERT INTO shop.clicks VALUES (%1$s), (%1$s)".formatted(values);
            default -> "INSERT INTO shop.clicks VALUES (%s)".formatted(values);
        };
    }

    private String keyed(String table, String key, String keyValues, String columns, String... values) {
        return random.nextInt(4) == 0
                ? "DELETE FROM shop.%s WHERE (%s) = (%s)".formatted(table, key, keyValues)
                : "INSERT INTO shop.%1$s (%2$s, %3$s) VALUES (%4$s, %5$s) ON CONFLICT (%2$s) DO UPDATE SET (%3$s) = (%5$s)"
                        .formatted(table, key, columns, keyValues, String.join(", ", values));
    }

    private String day(String table) {
        int month = random.nextInt(3);
        return "'2026-0%d-%s'"
                .formatted(1 + (dropped.contains(table + month) ? (month + 1) % 3 : month), pick("01", "28"));
    }

    private String maybe(String... values) {
        return random.nextInt(5) == 0 ? "NULL" : pick(values);
    }

    private String pick(String... values) {
        return values[random.nextInt(values.length)];
    }
}
