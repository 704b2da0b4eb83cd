package dev.freshet.queries;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One generated query, its tables, and the statements that the source runs before each of its refreshes. */
public record Trial(RandomQuery query, String options, Layout layout, List<List<String>> rounds) {
    /** The key of {@code moving} lacks the partition column, as another source's can, so a row keeps its key when it moves. */
    public static final String TABLES = """
            CREATE TABLE shop.keyed (id int PRIMARY KEY, a int, b int, d date, t text);
              CREATE TABLE shop.bag (a int, b int, d date, t text); ALTER TABLE shop.bag REPLICA IDENTITY FULL;
              CREATE TABLE shop.parted (id int, a int, b int, d date, t text, PRIMARY KEY (id, d)) PARTITION BY RANGE (d);
              CREATE TABLE shop.jan PARTITION OF shop.parted FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
              CREATE TABLE shop.feb PARTITION OF shop.parted FOR VALUES FROM ('2026-02-01') TO ('2026-03-01');
              CREATE TABLE shop.moving (id int, a int, b int, d date, t text) PARTITION BY RANGE (d);
              CREATE TABLE shop.moving_jan PARTITION OF shop.moving FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
              CREATE TABLE shop.moving_feb PARTITION OF shop.moving FOR VALUES FROM ('2026-02-01') TO ('2026-03-01');
              ALTER TABLE shop.moving REPLICA IDENTITY FULL; ALTER TABLE shop.moving_jan REPLICA IDENTITY FULL; ALTER TABLE shop.moving_feb REPLICA IDENTITY FULL;
              SELECT pg_logical_emit_message(true, 'freshet', '[{"op": "set_key", "table": "shop.moving", "key": ["id"]}]')""";

    /** Marks a round whose refresh leaves January stale. */
    private static final String WINDOW = "SELECT 'January is passed over'";

    /** Begins the statement that gives a round's time, which may lie before the last. */
    private static final String CLOCK = "SELECT timestamptz '";

    private static final List<String> TIMES = List.of(
            "01-04T23:59:59",
            "01-05T00:00:00",
            "01-20T00:00:00",
            "01-21T12:00:00",
            "02-04T00:00:00",
            "02-05T00:00:00",
            "02-20T08:00:00",
            "03-05T00:00:01");

    static Instant time(List<String> round) {
        return round.stream()
                .filter(statement -> statement.startsWith(CLOCK))
                .map(statement -> Instant.parse(statement.split("'", -1)[1]))
                .findFirst()
                .orElse(Instant.EPOCH);
    }

    public static List<List<String>> rounds(Random random) {
        return rounds(random, Layout.BARE);
    }

    /** The first round fills the tables; one of the others has partition DDL among its changes, and one may leave a partition stale. */
    static List<List<String>> rounds(Random random, Layout layout) {
        List<List<String>> rounds = new ArrayList<>();
        int withDdl = 1 + random.nextInt(2);
        int withWindow = random.nextInt(3);
        for (int round = 0; round < 4; round++) {
            List<String> statements = new ArrayList<>(Stream.generate(() -> change(random, layout))
                    .limit(round == 0 ? 40 : 1 + random.nextInt(16))
                    .toList());
            if (round == withDdl) {
                statements.add(
                        random.nextInt(statements.size()),
                        random.nextBoolean()
                                ? "TRUNCATE shop.jan"
                                : "DROP TABLE shop.feb; CREATE TABLE shop.feb PARTITION OF shop.parted FOR VALUES FROM ('2026-02-01') TO ('2026-03-01')");
                statements.add(
                        random.nextInt(statements.size()),
                        "TRUNCATE shop.moving_" + (random.nextBoolean() ? "jan" : "feb"));
            }
            if (round > 0 && (round == withDdl || round == withWindow)) {
                statements.add(move(random));
            }
            if (round > 0 && round == withWindow) {
                statements.add(WINDOW);
            }
            statements.add(CLOCK + "2026-" + TIMES.get(random.nextInt(TIMES.size())) + "Z'");
            rounds.add(statements);
        }
        return rounds;
    }

    /** Fallback is on only where DDL is pending. */
    static String request(List<String> round) {
        return round.stream().anyMatch(statement -> statement.matches("TRUNCATE.*|DROP.*")) ? "{fallback: true}" : "{}";
    }

    /** The view's options for a round. */
    String options(List<String> round) {
        return passesOver(round) ? options.replace("}", ", partitionWindow: 1}") : options;
    }

    boolean passesOver(List<String> round) {
        return round.contains(WINDOW) && options.contains("partitionBy");
    }

    String scenario() {
        StringBuilder text = new StringBuilder("source " + layout.statements() + "\n");
        for (int round = 0; round < rounds.size(); round++) {
            rounds.get(round)
                    .forEach(statement ->
                            text.append("source ").append(statement).append('\n'));
            text.append("clock " + time(rounds.get(round)) + "\n");
            text.append("view v " + options(rounds.get(round)) + " " + query.sql() + "\n");
            text.append("refresh v ").append(request(rounds.get(round))).append('\n');
        }
        return text.toString();
    }

    /** Takes away operators and statements for as long as the trial still fails. */
    Trial shrunk(Predicate<Trial> fails) {
        Stream<Trial> simpler = query.smaller().stream().map(smaller -> new Trial(smaller, options, layout, rounds));
        Stream<Trial> shorter = IntStream.of(16, 4, 1)
                .boxed()
                .flatMap(size -> IntStream.range(0, rounds.size())
                        .boxed()
                        .flatMap(round -> IntStream.iterate(
                                        0, from -> from < rounds.get(round).size(), from -> from + size)
                                .mapToObj(from -> without(round, from, size))));
        for (Trial candidate : Stream.concat(simpler, shorter).toList()) {
            if (fails.test(candidate)) {
                return candidate.shrunk(fails);
            }
        }
        return this;
    }

    private Trial without(int round, int from, int size) {
        List<String> statements = new ArrayList<>(rounds.get(round));
        statements.subList(from, Math.min(statements.size(), from + size)).clear();
        List<List<String>> fewer = new ArrayList<>(rounds);
        fewer.set(round, statements);
        return new Trial(query, options, layout, fewer);
    }

    private static String move(Random random) {
        return "UPDATE shop.moving SET d = CASE WHEN d < '2026-02-01' THEN date '2026-02-05' ELSE '2026-01-05' END WHERE id % 3 = "
                + random.nextInt(3);
    }

    static String change(Random random, Layout layout) {
        String table = List.of("parted", "keyed", "bag", "moving").get(random.nextInt(4));
        BiFunction<String, List<String>, String> any = (column, values) -> {
            List<String> allowed = layout.allowed(table, column, values);
            return allowed.get(random.nextInt(allowed.size()));
        };
        UnaryOperator<String> number = column -> any.apply(column, List.of("0", "1", "1", "2", "NULL"));
        List<String> days = List.of("'2026-01-05'", "'2026-01-20'", "'2026-02-05'", "NULL");
        String values = String.join(
                ", ",
                number.apply("a"),
                number.apply("b"),
                any.apply("d", table.matches("parted|moving") ? days.subList(0, 3) : days),
                any.apply("t", List.of("'x'", "'y'", "NULL")));
        int kind = random.nextInt(6);
        if (kind > 1 && table.equals("moving")) {
            return kind == 2
                    ? move(random)
                    : "UPDATE shop.moving SET (a, b, d, t) = (%2$s) WHERE id = %1$d; INSERT INTO shop.moving SELECT %1$d, %2$s WHERE %1$d NOT IN (SELECT id FROM shop.moving)"
                            .formatted(random.nextInt(7), values);
        }
        return switch (kind) {
            case 0 ->
                "DELETE FROM shop.%s WHERE a = %d AND b IS DISTINCT FROM %s"
                        .formatted(table, random.nextInt(3), number.apply("b"));
            case 1 -> {
                String column = List.of("a", "b").get(random.nextInt(2));
                yield "UPDATE shop.%s SET %s = %s WHERE t = 'x' OR b IS NULL"
                        .formatted(table, column, number.apply(column));
            }
            default ->
                table.equals("bag")
                        ? "INSERT INTO shop.bag VALUES (" + values + ")"
                                + (random.nextInt(3) == 0 ? ", (" + values + ")" : "")
                        : "INSERT INTO shop.%1$s VALUES (%2$d, %3$s) ON CONFLICT (%4$s) DO UPDATE SET (a, b, d, t) = (%3$s)"
                                .formatted(table, random.nextInt(7), values, table.equals("keyed") ? "id" : "id, d");
        };
    }
}
