package dev.freshet.source.mysql;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** A seeded mix of MySQL's writes and DDL. Each step leaves the tables with the names and partitions that the next expects. */
final class RandomStatements {
    static final String[] TABLES = {"keyed", "bag", "plain", "spare"};

    private static final String PARTITIONS =
            "PARTITION low VALUES LESS THAN (30), PARTITION middle VALUES LESS THAN (60)";
    private static final String PLAIN = "CREATE TABLE plain (id int PRIMARY KEY, v int, w int)";
    private static final List<String> WIDER = List.of("bigint", "decimal(20,2)", "varchar(30)");

    static final String SCHEMA = """
            CREATE TABLE keyed (id int PRIMARY KEY, v int) PARTITION BY RANGE (id) (%1$s, PARTITION high VALUES LESS THAN MAXVALUE);
            CREATE TABLE bag (id int, v int) PARTITION BY RANGE (id) (%1$s, PARTITION high VALUES LESS THAN MAXVALUE);
            CREATE TABLE spare (id int PRIMARY KEY, v int); %2$s;
            INSERT INTO keyed VALUES (1, 1), (31, 1), (61, 1); INSERT INTO bag VALUES (1, 1), (1, 1); INSERT INTO plain VALUES (1, 1, 1); INSERT INTO spare VALUES (2, 2)
            """.formatted(PARTITIONS, PLAIN);

    private final Random random;
    private int widened;

    RandomStatements(long seed) {
        this.random = new Random(seed);
    }

    String next() {
        String parted = random.nextBoolean() ? "keyed" : "bag";
        return switch (random.nextInt(24)) {
            case 0 -> "TRUNCATE " + TABLES[random.nextInt(3)];
            case 1 ->
                "ALTER TABLE %1$s DROP PARTITION low; ALTER TABLE %1$s REORGANIZE PARTITION middle INTO (%2$s)"
                        .formatted(parted, PARTITIONS);
            case 2 ->
                "ALTER TABLE " + parted + " TRUNCATE PARTITION "
                        + List.of("low", "middle", "high").get(random.nextInt(3));
            case 3 -> "ALTER TABLE keyed EXCHANGE PARTITION low WITH TABLE spare";
            case 4 ->
                "CREATE TABLE _plain_new LIKE plain; "
                        + "REPLACE INTO plain VALUES (0, 0, 0); INSERT INTO _plain_new SELECT * FROM plain WHERE id % 7 = 0 OR id > 20; "
                        + "RENAME TABLE plain TO _plain_old, _plain_new TO plain; DROP TABLE _plain_old";
            case 5 -> anew("DROP TABLE plain; " + PLAIN + "; REPLACE INTO plain VALUES (0, 0, 0)");
            case 6 ->
                widened < WIDER.size() ? "ALTER TABLE plain MODIFY w " + WIDER.get(widened++) : "FLUSH BINARY LOGS";
            case 7 -> anew("ALTER TABLE plain DROP w; ALTER TABLE plain ADD w int DEFAULT " + random.nextInt(9));
            case 8 -> "BEGIN; " + write() + "; ROLLBACK";
            default ->
                Stream.generate(this::write).limit(1 + random.nextInt(5)).collect(joining("; ", "BEGIN; ", "; COMMIT"));
        };
    }

    private String anew(String statement) {
        widened = 0;
        return statement;
    }

    private String write() {
        String table = TABLES[random.nextInt(3)];
        int id = random.nextInt(90);
        return switch (random.nextInt(6)) {
            case 0 -> "DELETE FROM %s WHERE id BETWEEN %d AND %d".formatted(table, id, id + 4);
            case 1 -> "UPDATE %s SET v = v + 1 WHERE id %% 5 = %d".formatted(table, id % 5);
            case 2 -> "UPDATE IGNORE %s SET id = %d WHERE id > %d LIMIT 1".formatted(table, random.nextInt(90), id);
            default ->
                Stream.generate(() -> "(%d, %d%s)"
                                .formatted(
                                        random.nextInt(90),
                                        random.nextInt(3),
                                        table.equals("plain") ? ", " + random.nextInt(99) : ""))
                        .limit(1 + random.nextInt(4))
                        .collect(joining(", ", "REPLACE INTO " + table + " VALUES ", ""));
        };
    }
}
