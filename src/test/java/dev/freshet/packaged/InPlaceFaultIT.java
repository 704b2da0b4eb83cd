package dev.freshet.packaged;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.postgres.SqlErrors;
import dev.freshet.rig.Application;
import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import dev.freshet.runtime.Signal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * The jar keeps strict views on a {@link Ledger} in place, while it is killed and its PostgreSQL crashes. The writers commit slowly, roll
 * back and prepare their transactions, and only a crash may fail a statement of theirs. A plain reader must see only states that the
 * tables had: each view has exactly the rows of the position that it shows, and all positions, the tables' own among them, fit one order
 * of commits. {@code -Dfaults} and {@code -Dseed} set the run; the seed does not fix how things interleave.
 */
class InPlaceFaultIT {
    private enum Fault {
        KILL,
        CRASH,
        REFILL_PARTITION,
        CRASH_WHILE_KILLED
    }

    private static final long SEED = Long.getLong("seed", 1);
    private static final Duration RECOVERY = Duration.ofMinutes(3);

    private final Random random = new Random(SEED);
    private final Map<String, Integer> tally = new ConcurrentSkipListMap<>();
    private final List<CompletableFuture<Void>> writers = new ArrayList<>();

    /** It is odd from just before a crash until the server is back. */
    private final AtomicInteger outage = new AtomicInteger();

    /** The position at which the reader last saw each view. */
    private final Map<String, List<Long>> shown = new ConcurrentHashMap<>();

    /** Every position that the reader has seen, by its number of transactions. */
    private final NavigableMap<Long, List<Long>> positions = new TreeMap<>();

    private Postgres postgres;
    private Jar jar;
    private CompletableFuture<Void> reader = new CompletableFuture<>();
    private volatile boolean writing = true;
    private volatile boolean reading = true;

    @AfterEach
    void stop() {
        writing = false;
        reading = false;
        if (jar != null) {
            jar.close();
        }
        if (postgres != null) {
            postgres.close();
        }
    }

    @Test
    void aReaderSeesOnlyStatesThatTheTablesHad() {
        run(null, List.of(Fault.KILL, Fault.CRASH, Fault.REFILL_PARTITION), 1);
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"15.19.0", "16.15.0", "17.11.0", "18.6.0"})
    void soItIsOnEveryVersion(String version) {
        run(version, List.of(Fault.values()), 3);
    }

    private void run(String version, List<Fault> kinds, int times) {
        // A commit that a reader has seen must outlast the crash. The rest is as on a stock server.
        postgres = new Postgres(
                Map.of("wal_level", "replica", "synchronous_commit", "on", "max_prepared_transactions", "10"), version);
        start();
        awaitCaughtUp();
        List<Fault> round = new ArrayList<>();
        for (int left = Integer.getInteger("faults", kinds.size() * times); left > 0; left--) {
            if (round.isEmpty()) {
                round.addAll(kinds);
            }
            Fault fault = round.remove(random.nextInt(round.size()));
            inject(fault);
            count(fault.name());
            // The next fault may also meet the recovery from this one.
            if (random.nextInt(4) > 0) {
                awaitCaughtUp();
            }
        }
        awaitCaughtUp();
        writing = false;
        writers.forEach(CompletableFuture::join);
        awaitCaughtUp();
        reading = false;
        reader.join();
        try (Db db = superuser()) {
            Ledger.VIEWS.forEach(view -> assertThat(db.rows("TABLE views." + view.name()))
                    .as(view.name())
                    .isEqualTo(db.rows(Ledger.onTables(view))));
            System.out.println("In place on PostgreSQL " + db.text("SHOW server_version") + ": " + tally);
        }
        assertThat(tally).containsKeys("committed", "committed late", "rolled back", "prepared and committed");
    }

    /** The views are made while the writers run. */
    private void start() {
        try (Db db = superuser()) {
            Application.admit(db);
            jar = new Jar(
                            db,
                            Servers.kafka().address(),
                            "--spring.datasource.hikari.connection-timeout=1500",
                            "--spring.datasource.hikari.validation-timeout=500",
                            "--freshet.refresh.abandon-after=3s",
                            "--freshet.refresh.max-backoff=1s")
                    .launch();
        }
        try (Db db = application()) {
            Ledger.create(db, SEED);
        }
        jar.ready();
        IntStream.rangeClosed(1, Ledger.WRITERS).forEach(writer -> {
            Random own = new Random(SEED * 31 + writer);
            writers.add(untilStopped(this::application, () -> writing, db -> write(db, writer, own)));
        });
        reader = untilStopped(this::superuser, () -> reading, this::read);
        Ledger.VIEWS.forEach(view -> jar.api.define(
                view.name(),
                view.query(),
                "{method: 'INCREMENTAL'" + (view.options().isEmpty() ? "" : ", " + view.options()) + "}"));
    }

    private void inject(Fault fault) {
        switch (fault) {
            case KILL -> {
                jar.kill();
                jar.start();
            }
            case CRASH -> crash();
            case CRASH_WHILE_KILLED -> {
                jar.kill();
                crash();
                jar.start();
            }
            case REFILL_PARTITION -> {
                try (Db db = application()) {
                    db.execute(Ledger.refill(random));
                }
            }
        }
    }

    private void crash() {
        outage.incrementAndGet();
        postgres.crash();
        postgres.start();
        outage.incrementAndGet();
    }

    /** Repeats the work on a thread of its own. It connects again after a crash, and ends on any other error. */
    private CompletableFuture<Void> untilStopped(Supplier<Db> connect, BooleanSupplier going, Consumer<Db> work) {
        return CompletableFuture.runAsync(
                () -> {
                    while (going.getAsBoolean()) {
                        int before = outage.get();
                        try (Db db = connect.get()) {
                            do {
                                work.accept(db);
                            } while (going.getAsBoolean());
                        } catch (IllegalStateException error) {
                            if (!SqlErrors.isUnreachable(error) || (before % 2 == 0 && before == outage.get())) {
                                throw error;
                            }
                            Signal.sleep(Duration.ofMillis(100));
                        }
                    }
                },
                new SimpleAsyncTaskExecutor());
    }

    private void write(Db db, int writer, Random own) {
        String name = "'writer " + writer + "'";
        if (db.number("SELECT count(*) FROM pg_prepared_xacts WHERE gid = " + name) > 0) {
            db.execute((own.nextBoolean() ? "COMMIT" : "ROLLBACK") + " PREPARED " + name);
            count("prepared before a crash");
        }
        Signal.sleep(Duration.ofMillis(own.nextInt(100)));
        List<String> statements = Ledger.next(db, writer, own);
        db.execute("BEGIN");
        statements.forEach(db::execute);
        switch (own.nextInt(8)) {
            case 0 -> {
                db.execute("ROLLBACK");
                count("rolled back");
            }
            case 1 -> {
                Signal.sleep(Duration.ofMillis(own.nextInt(400)));
                db.execute("COMMIT");
                count("committed late");
            }
            case 2, 3 -> {
                boolean commits = own.nextInt(4) > 0;
                db.execute("PREPARE TRANSACTION " + name);
                Signal.sleep(Duration.ofMillis(own.nextInt(200)));
                db.execute((commits ? "COMMIT" : "ROLLBACK") + " PREPARED " + name);
                count(commits ? "prepared and committed" : "prepared and rolled back");
            }
            default -> {
                db.execute("COMMIT");
                count("committed");
            }
        }
    }

    /** A view may lack rows until it has first had some. */
    private void read(Db db) {
        fitIntoOneOrder(position(db.text(Ledger.POSITION)));
        for (Ledger.View view : Ledger.VIEWS) {
            if (!shown.containsKey(view.name())
                    && (!db.has("views." + view.name())
                            || db.number("SELECT count(*) FROM views." + view.name()) == 0)) {
                continue;
            }
            List<String> lines = db.column(Ledger.check(view));
            assertThat(lines.get(1))
                    .as("%s at the position %s", view.name(), lines.get(0))
                    .isNotNull()
                    .isEqualTo(lines.get(2));
            List<Long> position = position(lines.get(0));
            fitIntoOneOrder(position);
            count(position.equals(shown.put(view.name(), position)) ? "views read again" : "states of views checked");
        }
        // The service shares its processors with the reader.
        Signal.sleep(Duration.ofMillis(100));
    }

    /** Of two states that the tables had, one has every transaction of the other. */
    private void fitIntoOneOrder(List<Long> position) {
        long transactions = position.stream().mapToLong(Long::longValue).sum();
        Map.Entry<Long, List<Long>> earlier = positions.floorEntry(transactions);
        Map.Entry<Long, List<Long>> later = positions.ceilingEntry(transactions);
        assertThat((earlier == null || includes(position, earlier.getValue()))
                        && (later == null || includes(later.getValue(), position)))
                .as("%s lies between %s and %s", position, earlier, later)
                .isTrue();
        positions.put(transactions, position);
    }

    /** With no request for a task, until every view has what has been committed by now, and while the writers run ten more of each. */
    private void awaitCaughtUp() {
        try (Db db = superuser()) {
            List<Long> wanted = position(db.text(Ledger.POSITION)).stream()
                    .map(n -> n + (writing ? 10 : 0))
                    .toList();
            Wait.patiently(RECOVERY).untilAsserted(() -> {
                reader.getNow(null);
                writers.forEach(writer -> writer.getNow(null));
                assertThat(shown)
                        .hasSameSizeAs(Ledger.VIEWS)
                        .allSatisfy((view, position) -> assertThat(includes(position, wanted))
                                .as("%s is at %s, and should reach %s", view, position, wanted)
                                .isTrue());
            });
        }
    }

    private static List<Long> position(String text) {
        List<Long> position = Stream.of(text.split(" ", -1)).map(Long::valueOf).toList();
        assertThat(position).hasSize(Ledger.WRITERS);
        return position;
    }

    private static boolean includes(List<Long> later, List<Long> earlier) {
        return IntStream.range(0, Ledger.WRITERS).allMatch(at -> later.get(at) >= earlier.get(at));
    }

    private void count(String what) {
        tally.merge(what, 1, Integer::sum);
    }

    private Db superuser() {
        return new Db(postgres.url("postgres"));
    }

    private Db application() {
        return Application.connect(postgres.url("postgres"));
    }
}
