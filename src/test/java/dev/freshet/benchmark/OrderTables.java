package dev.freshet.benchmark;

import dev.freshet.rig.Db;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A year of orders in the schema {@link #source}, with a customer for every twenty, and seeded changes to them. */
class OrderTables {
    static final LocalDate FIRST_DAY = LocalDate.of(2026, 1, 1);

    /** An insert, an update of the amount, or a delete. */
    record Change(String op, int id, int customer, LocalDate day, long cents) {
        BigDecimal amount() {
            return BigDecimal.valueOf(cents, 2);
        }

        /** In freshet-json. */
        String record(String schema) {
            return "{\"op\":\"" + op + "\",\"table\":\"" + schema + ".orders\","
                    + (op.equals("delete") ? "\"before\":{\"id\":" + id + "}" : "\"after\":" + row()) + "}";
        }

        String row() {
            return "{\"id\":" + id + ",\"customer_id\":" + customer + ",\"dt\":\"" + day
                    + "\",\"status\":\"paid\",\"amount\":" + amount() + "}";
        }
    }

    final String source;
    final int size;

    private final BenchDatabase bench;
    private final Random random = new Random(1);
    private final int[] live;
    private int nextId;

    OrderTables(BenchDatabase bench, String schema, int size) {
        this.bench = bench;
        this.source = schema;
        this.size = size;
        this.live = IntStream.rangeClosed(1, size).toArray();
        this.nextId = size + 1;
        bench.report.progress("Loading %,d orders".formatted(size));
        create(bench.db, source, size);
    }

    static void create(Db db, String schema, int size) {
        db.execute("""
                CREATE SCHEMA %1$s;
                CREATE TABLE %1$s.customers AS SELECT id::bigint, 'customer ' || id AS name, 'region ' || id %% 10 AS region FROM generate_series(0, %2$d / 20) id;
                CREATE TABLE %1$s.orders WITH (fillfactor = 90) AS
                SELECT id, 1 + (id * 2654435761 >> 7) %% (%2$d / 20) AS customer_id, date '%3$s' + ((id - 1) * 365 / %2$d)::int AS dt, 'paid'::text AS status,
                    (abs(hashint8(id) %% 100000) / 100.0)::numeric(12,2) AS amount
                FROM generate_series(1::bigint, %2$d) id;
                CREATE TABLE %1$s.changes (op text, LIKE %1$s.orders)""".formatted(schema, size, FIRST_DAY));
        index(db, schema);
    }

    /** Makes a schema with the same tables, for a contender that needs its own. */
    void copyTo(String schema) {
        bench.db.execute("""
                CREATE SCHEMA %1$s; CREATE TABLE %1$s.customers AS TABLE %2$s.customers;
                CREATE TABLE %1$s.orders WITH (fillfactor = 90) AS TABLE %2$s.orders""".formatted(schema, source));
        index(bench.db, schema);
    }

    /** The same, with the orders in a partition for each month. */
    void copyByMonthTo(String schema) {
        bench.db.execute("""
                CREATE SCHEMA %1$s; CREATE TABLE %1$s.customers (LIKE %2$s.customers INCLUDING INDEXES);
                CREATE TABLE %1$s.orders (LIKE %2$s.orders, PRIMARY KEY (id, dt)) PARTITION BY RANGE (dt);
                CREATE INDEX ON %1$s.orders (customer_id)""".formatted(schema, source));
        for (int month = 1; month <= 12; month++) {
            bench.db.execute(
                    "CREATE TABLE %1$s.orders_%2$d PARTITION OF %1$s.orders FOR VALUES FROM ('%3$s') TO ('%4$s') WITH (fillfactor = 90)"
                            .formatted(schema, month, FIRST_DAY.plusMonths(month - 1), FIRST_DAY.plusMonths(month)));
        }
        bench.db.execute("""
                INSERT INTO %1$s.customers TABLE %2$s.customers; INSERT INTO %1$s.orders TABLE %2$s.orders;
                ANALYZE %1$s.customers, %1$s.orders""".formatted(schema, source));
    }

    /** So many changes, a third of each kind, each to another order. The table keeps its size. */
    List<Change> next(int count) {
        List<Change> changes = new ArrayList<>();
        int third = Math.max(1, count / 3);
        for (int picked = 0; picked < 2 * third; picked++) {
            int other = picked + random.nextInt(size - picked);
            int id = live[other];
            live[other] = live[picked];
            live[picked] = picked % 2 == 0 ? id : nextId++;
            changes.add(change(picked % 2 == 0 ? "update" : "delete", id));
            if (picked % 2 == 1) {
                changes.add(change("insert", live[picked]));
            }
        }
        return changes;
    }

    /** Puts the changes in the table {@code changes}, for {@link #write}. */
    void stage(List<Change> changes) {
        bench.db.execute("TRUNCATE " + source + ".changes");
        bench.copy(
                source + ".changes FROM STDIN",
                changes.stream()
                        .map(change -> change.op() + "\t" + change.id() + "\t" + change.customer() + "\t" + change.day()
                                + "\tpaid\t" + change.amount()));
        bench.db.execute("ANALYZE " + source + ".changes");
    }

    /** What the orders that the staged changes name are before them, by id. */
    Map<Integer, Change> beforeStaged() {
        return bench
                .db
                .column(
                        "SELECT concat_ws(' ', id, o.customer_id, o.dt, (o.amount * 100)::bigint) FROM %1$s.orders o JOIN %1$s.changes USING (id)"
                                .formatted(source))
                .stream()
                .map(line -> line.split(" ", -1))
                .map(row -> new Change(
                        "insert",
                        Integer.parseInt(row[0]),
                        Integer.parseInt(row[1]),
                        LocalDate.parse(row[2]),
                        Long.parseLong(row[3])))
                .collect(Collectors.toMap(Change::id, Function.identity()));
    }

    /** Applies the staged changes to a schema's orders, in one transaction, and returns the time. */
    double write(String schema) {
        return Timings.millis(() -> bench.db.execute("""
                INSERT INTO %1$s.orders SELECT id, customer_id, dt, status, amount FROM %2$s.changes WHERE op = 'insert';
                UPDATE %1$s.orders o SET amount = c.amount FROM %2$s.changes c WHERE c.op = 'update' AND c.id = o.id;
                DELETE FROM %1$s.orders o USING %2$s.changes c WHERE c.op = 'delete' AND c.id = o.id""".formatted(schema, source)));
    }

    private static void index(Db db, String schema) {
        db.execute("""
                ALTER TABLE %1$s.customers ADD PRIMARY KEY (id); ALTER TABLE %1$s.orders ADD PRIMARY KEY (id);
                CREATE INDEX ON %1$s.orders (customer_id); ANALYZE %1$s.customers, %1$s.orders""".formatted(schema));
    }

    private Change change(String op, int id) {
        int day = id <= size ? (int) ((id - 1L) * 365 / size) : id % 365;
        return new Change(
                op,
                id,
                (int) (1 + ((id * 2654435761L) >> 7) % (size / 20)),
                FIRST_DAY.plusDays(day),
                random.nextInt(100_000));
    }
}
