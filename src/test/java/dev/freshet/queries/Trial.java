package dev.freshet.queries;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One generated query, and the statements that the source runs before each of its refreshes. */
public record Trial(RandomQuery query, String options, List<List<String>> rounds) {
    public static final String TABLES = """
            CREATE TABLE shop.keyed (id int PRIMARY KEY, a int, b int, d date, t text);
              CREATE TABLE shop.bag (a int, b int, d date, t text); ALTER TABLE shop.bag REPLICA IDENTITY FULL;
              CREATE TABLE shop.parted (id int, a int, b int, d date, t text, PRIMARY KEY (id, d)) PARTITION BY RANGE (d);
              CREATE TABLE shop.jan PARTITION OF shop.parted FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
              CREATE TABLE shop.feb PARTITION OF shop.parted FOR VALUES FROM ('2026-02-01') TO ('2026-03-01')""";

    /** The first round fills the tables; one of the others has partition DDL among its changes. */
    public static List<List<String>> rounds(Random random) {
        List<List<String>> rounds = new ArrayList<>();
        int withDdl = 1 + random.nextInt(2);
        for (int round = 0; round < 4; round++) {
            List<String> statements = new ArrayList<>(Stream.generate(() -> change(random))
                    .limit(round == 0 ? 30 : 1 + random.nextInt(12))
                    .toList());
            if (round == withDdl) {
                statements.add(
                        random.nextInt(statements.size()),
                        random.nextBoolean()
                                ? "TRUNCATE shop.jan"
                                : "DROP TABLE shop.feb; CREATE TABLE shop.feb PARTITION OF shop.parted FOR VALUES FROM ('2026-02-01') TO ('2026-03-01')");
            }
            rounds.add(statements);
        }
        return rounds;
    }

    /** Fallback is on only where DDL is pending. */
    static String request(List<String> round) {
        return round.stream().anyMatch(statement -> statement.matches("TRUNCATE.*|DROP.*")) ? "{fallback: true}" : "{}";
    }

    String scenario() {
        StringBuilder text = new StringBuilder("source " + TABLES + "\n");
        for (int round = 0; round < rounds.size(); round++) {
            rounds.get(round)
                    .forEach(statement ->
                            text.append("source ").append(statement).append('\n'));
            text.append(round == 0 ? "view v " + options + " " + query.sql() + "\n" : "");
            text.append("refresh v ").append(request(rounds.get(round))).append('\n');
        }
        return text.toString();
    }

    /** Takes away operators and statements for as long as the trial still fails. */
    Trial shrunk(Predicate<Trial> fails) {
        Stream<Trial> simpler = query.smaller().stream().map(smaller -> new Trial(smaller, options, rounds));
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
        return new Trial(query, options, fewer);
    }

    private static String change(Random random) {
        String table = List.of("parted", "keyed", "bag").get(random.nextInt(3));
        Function<List<String>, String> any = values -> values.get(random.nextInt(values.size()));
        Supplier<String> number = () -> any.apply(List.of("0", "1", "1", "2", "NULL"));
        List<String> days = List.of("'2026-01-05'", "'2026-01-20'", "'2026-02-05'", "NULL");
        String values = String.join(
                ", ",
                number.get(),
                number.get(),
                any.apply(table.equals("parted") ? days.subList(0, 3) : days),
                any.apply(List.of("'x'", "'y'", "NULL")));
        return switch (random.nextInt(6)) {
            case 0 ->
                "DELETE FROM shop.%s WHERE a = %d AND b IS DISTINCT FROM %s"
                        .formatted(table, random.nextInt(3), number.get());
            case 1 ->
                "UPDATE shop.%s SET %s = %s WHERE t = 'x' OR b IS NULL"
                        .formatted(table, any.apply(List.of("a", "b")), number.get());
            default ->
                table.equals("bag")
                        ? "INSERT INTO shop.bag VALUES (" + values + ")"
                                + (random.nextInt(3) == 0 ? ", (" + values + ")" : "")
                        : "INSERT INTO shop.%1$s VALUES (%2$d, %3$s) ON CONFLICT (%4$s) DO UPDATE SET (a, b, d, t) = (%3$s)"
                                .formatted(table, random.nextInt(7), values, table.equals("keyed") ? "id" : "id, d");
        };
    }
}
