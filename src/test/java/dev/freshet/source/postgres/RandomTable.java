package dev.freshet.source.postgres;

import static java.util.stream.Collectors.joining;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.rig.Folders;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.stream.IntStream;

/** A table of random columns and keys, and random writes and DDL for it. */
final class RandomTable {
    /** Makes the types that {@code corpus/values.txt} names. */
    static final String TYPES = """
            CREATE TYPE shop.level AS ENUM ('low', 'high', 'it''s');
            CREATE DOMAIN shop.amount AS numeric(10,2) CHECK (VALUE > -100);
            CREATE DOMAIN shop.code AS text;
            CREATE DOMAIN shop.graded AS shop.level;
            CREATE TYPE shop.pair AS (n int, l shop.level, s text);
            """;

    /** {@code keyable} says that its values are different by its own equality. */
    record Type(String name, boolean keyable, List<String> values) {
        String value(int number) {
            return "(" + values.get(number) + ")::" + name.replaceFirst(" COLLATE .*", "");
        }
    }

    static final List<Type> ALL = Folders.resource("corpus/values.txt")
            .lines()
            .filter(line -> !line.startsWith("#"))
            .map(line -> List.of(line.split(" +¦ +", -1)))
            .map(parts -> new Type(
                    parts.get(0).replace("*", ""), parts.get(0).startsWith("*"), parts.subList(1, parts.size())))
            .toList();

    final String name;
    private final Random random;
    private final Map<String, Type> columns = new LinkedHashMap<>();
    private final List<String> key = new ArrayList<>();
    private final boolean partitioned;
    private int named;
    private boolean generated;

    RandomTable(String name, Random random) {
        this.name = name;
        this.random = random;
        this.partitioned = random.nextInt(4) == 0;
    }

    String create() {
        IntStream.range(0, 1 + random.nextInt(5)).forEach(any -> columns.put("c" + named++, pick(ALL)));
        if (random.nextInt(4) > 0) {
            key.add("id");
            columns.entrySet().stream()
                    .filter(column -> column.getValue().keyable() && random.nextBoolean())
                    .forEach(column -> key.add(random.nextInt(2), column.getKey()));
        }
        boolean whole = key.isEmpty() || random.nextInt(4) == 0;
        generated = random.nextInt(4) == 0;
        return "CREATE TABLE %s (id int, %s%s%s)%s; %s"
                .formatted(
                        name,
                        columns.entrySet().stream()
                                .map(column -> column.getKey() + " "
                                        + column.getValue().name())
                                .collect(joining(", ")),
                        generated ? ", g text GENERATED ALWAYS AS ('#' || (id * 2)::text) STORED" : "",
                        key.isEmpty() ? "" : ", PRIMARY KEY (" + String.join(", ", key) + ")",
                        partitioned ? " PARTITION BY RANGE (id); " + partition(0) + "; " + partition(1) : "",
                        whole ? "ALTER TABLE " + name + " REPLICA IDENTITY FULL" : "");
    }

    /** Reads every column that the table has now. */
    String everyColumn() {
        return "SELECT id, " + String.join(", ", columns.keySet()) + (generated ? ", g" : "") + " FROM " + name;
    }

    /** Groups by the columns whose types allow that. */
    String groups() {
        String keys = columns.entrySet().stream()
                .filter(column -> column.getValue().keyable())
                .map(column -> ", " + column.getKey())
                .collect(joining());
        return "SELECT id %% 2 AS rest%1$s, count(*), max(id) FROM %2$s GROUP BY 1%1$s".formatted(keys, name);
    }

    /** It may fail, as on a duplicate key. */
    String write() {
        String column = pick(List.copyOf(columns.keySet()));
        String some = " WHERE id % 3 = " + random.nextInt(3);
        return switch (random.nextInt(7)) {
            case 0 -> "DELETE FROM " + name + " WHERE id = " + random.nextInt(20);
            case 1 -> "UPDATE " + name + " SET id = " + random.nextInt(20) + " WHERE id = " + random.nextInt(20);
            case 2, 3 -> "UPDATE " + name + " SET " + column + " = " + value(column) + some;
            default ->
                "INSERT INTO %s (id, %s) VALUES (%d, %s)"
                        .formatted(
                                name,
                                String.join(", ", columns.keySet()),
                                random.nextInt(20),
                                Sql.list(columns.keySet(), this::value));
        };
    }

    String alter() {
        List<String> free = columns.keySet().stream()
                .filter(column -> !key.contains(column))
                .toList();
        String column = free.isEmpty() ? null : pick(free);
        String fresh = "c" + named++;
        String alter = "ALTER TABLE " + name;
        int part = random.nextInt(2);
        switch (random.nextInt(column == null ? 4 : 7)) {
            case 0 -> {
                return "TRUNCATE " + name + (partitioned && random.nextBoolean() ? "_" + part : "");
            }
            case 1 -> {
                return partitioned ? "DROP TABLE " + name + "_" + part + "; " + partition(part) : "VACUUM FULL " + name;
            }
            case 2, 3 -> {
                columns.put(fresh, pick(ALL));
                return alter + " ADD " + fresh + " " + columns.get(fresh).name()
                        + (random.nextBoolean()
                                ? ""
                                : "; " + alter + " DROP " + fresh + "; " + alter + " ADD " + fresh + " "
                                        + columns.get(fresh)
                                                .name()
                                                .replaceFirst(
                                                        "( COLLATE .*)?$",
                                                        Matcher.quoteReplacement(" DEFAULT (" + value(fresh) + ")")
                                                                + "$1"));
            }
            case 4 -> {
                columns.put(fresh, columns.remove(column));
                return alter + " RENAME " + column + " TO " + fresh;
            }
            case 5 -> {
                columns.put(column, pick(ALL));
                return alter + " ALTER " + column + " DROP DEFAULT, ALTER " + column + " TYPE "
                        + columns.get(column).name() + " USING " + value(column);
            }
            default -> {
                columns.remove(column);
                columns.put(fresh, pick(ALL));
                return alter + " DROP " + column + ", ADD " + fresh + " "
                        + columns.get(fresh).name();
            }
        }
    }

    /** One transaction with a write between some DDL and its reverse, so that the catalog's definition ends as it began. */
    String undone() {
        String alter = "ALTER TABLE " + name;
        String column = pick(List.copyOf(columns.keySet()));
        String write = "UPDATE " + name + " SET " + column + " = " + column + " WHERE id % 2 = 0; DELETE FROM " + name
                + " WHERE id = " + random.nextInt(20);
        String table = name.replace("shop.", "");
        return switch (random.nextInt(key.isEmpty() ? 3 : 4)) {
            case 0 ->
                "%1$s RENAME %2$s TO away; %3$s; %1$s RENAME away TO %2$s"
                        .formatted(alter, column, write.replace(column + " = " + column, "away = away"));
            case 1 ->
                "%s RENAME TO away; %s; ALTER TABLE shop.away RENAME TO %s"
                        .formatted(alter, write.replace(name + " ", "shop.away "), table);
            case 2 ->
                "%1$s ALTER %2$s DROP DEFAULT, ADD brief int DEFAULT 1; %3$s; %1$s DROP brief"
                        .formatted(alter, column, write);
            default -> {
                String changeKey =
                        alter + " DROP CONSTRAINT " + table + "_pkey, ADD PRIMARY KEY (" + String.join(", ", key);
                yield "%1$s ADD brief int NOT NULL DEFAULT 1; %2$s, brief); INSERT INTO %3$s (id, %4$s, brief) SELECT id, %4$s, 2 FROM %3$s; DELETE FROM %3$s WHERE brief = 2; %2$s); %1$s DROP brief"
                        .formatted(alter, changeKey, name, String.join(", ", columns.keySet()));
            }
        };
    }

    private String partition(int number) {
        return "CREATE TABLE %1$s_%2$d PARTITION OF %1$s FOR VALUES FROM (%3$d) TO (%4$d)%5$s"
                .formatted(
                        name,
                        number,
                        number * 10,
                        number * 10 + 10,
                        key.isEmpty() ? "; ALTER TABLE " + name + "_" + number + " REPLICA IDENTITY FULL" : "");
    }

    private String value(String column) {
        Type type = columns.get(column);
        return (!key.contains(column) && random.nextInt(6) == 0 ? "NULL" : "(" + pick(type.values()) + ")") + "::"
                + type.name().replaceFirst(" COLLATE .*", "");
    }

    private <T> T pick(List<T> among) {
        return among.get(random.nextInt(among.size()));
    }
}
