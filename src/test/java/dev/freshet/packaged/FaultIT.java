package dev.freshet.packaged;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.postgres.SqlErrors;
import dev.freshet.rig.Api;
import dev.freshet.rig.Broker;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Debezium;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Processes;
import dev.freshet.rig.Proxy;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import dev.freshet.runtime.Signal;
import dev.freshet.scenario.Expected;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * Two packaged replicas keep strict views on a {@link Bank}, while they, their connections and their PostgreSQL fail. A plain reader must see
 * only states that the source had, from before the first load on. {@code -Dfaults} and {@code -Dseed} set the run; the seed fixes the faults and
 * the transactions, but not how they interleave.
 */
class FaultIT {
    private enum Way {
        SLOT(false, true, false),
        SLOT_AND_SCRIPT(false, true, true),
        DEBEZIUM_AND_CONNECTION(true, true, false),
        DEBEZIUM_AND_SCRIPT(true, false, true);

        final boolean debezium;
        final boolean connected;
        final boolean script;

        Way(boolean debezium, boolean connected, boolean script) {
            this.debezium = debezium;
            this.connected = connected;
            this.script = script;
        }

        boolean meets(Fault fault) {
            return switch (fault) {
                case RESTART_KAFKA -> debezium;
                case CRASH_SOURCE, FAIL_OVER -> !debezium;
                case STALL_SOURCE, DROP_SLOT, SWAP_TABLE, REWRITE_TABLE, VERIFY, LOAD -> connected;
                default -> true;
            };
        }
    }

    private enum Fault {
        KILL,
        TERMINATE,
        FREEZE,
        CUT,
        STALL,
        CRASH_POSTGRES,
        RESTART_KAFKA,
        CRASH_SOURCE,
        STALL_SOURCE,
        ROTATE_PARTITIONS,
        DROP_SLOT,
        FAIL_OVER,
        SWAP_TABLE,
        REWRITE_TABLE,
        VERIFY,
        LOAD
    }

    private static final long SEED = Long.getLong("seed", 1);
    private static final Duration RECOVERY = Duration.ofMinutes(3);

    private final Random random = new Random(SEED);
    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private final Postgres postgres = started(new Postgres(Map.of("fsync", "on", "synchronous_commit", "on")));
    private final Broker broker = started(new Broker());
    private final Postgres origin = started(new Postgres(Map.of(), System.getProperty("source.version")));
    private final Proxy toSource = started(new Proxy(origin.url("postgres")));
    private Way way;
    private Bank bank;
    private Debezium debezium;

    private final List<Jar> replicas = new ArrayList<>();
    private final List<Proxy> proxies = new ArrayList<>();
    private final AtomicLong checks = new AtomicLong();
    private final AtomicLong stampsSeen = new AtomicLong();
    private volatile boolean writing = true;
    private volatile boolean reading = true;

    @AfterEach
    void stop() throws Exception {
        writing = false;
        reading = false;
        for (AutoCloseable part : started) {
            part.close();
        }
    }

    /** Kills and failovers take longer, and have short tests of their own in {@code CrashIT} and {@code SlotServerIT}. */
    @Test
    void aReaderSeesOnlyStatesThatTheSourceHad() {
        run(
                Way.SLOT,
                List.of(
                        Fault.ROTATE_PARTITIONS,
                        Fault.DROP_SLOT,
                        Fault.SWAP_TABLE,
                        Fault.REWRITE_TABLE,
                        Fault.VERIFY,
                        Fault.LOAD));
    }

    @Tag("long")
    @ParameterizedTest
    @EnumSource
    void soItIsUnderEveryFault(Way through) {
        run(through, Stream.of(Fault.values()).filter(through::meets).toList());
    }

    private void run(Way through, List<Fault> kinds) {
        way = through;
        int faults = Integer.getInteger("faults", kinds.size());
        bank = onSource(db -> new Bank(db, SEED, way.script));
        startAll();
        CompletableFuture<Void> reader = CompletableFuture.runAsync(this::read, new SimpleAsyncTaskExecutor());
        CompletableFuture<Void> writer = CompletableFuture.runAsync(this::write, new SimpleAsyncTaskExecutor());
        defineViews();
        awaitCaughtUp(reader);
        List<Fault> round = new ArrayList<>();
        for (int number = 1; number <= faults; number++) {
            if (round.isEmpty()) {
                round.addAll(kinds);
            }
            Fault fault = round.remove(random.nextInt(round.size()));
            int replica = random.nextInt(2);
            System.out.printf(
                    "Fault %d of %d: %s, replica %d; the views were read %,d times%n",
                    number, faults, fault, replica, checks.get());
            inject(fault, replica);
            if (fault.compareTo(Fault.DROP_SLOT) >= 0) {
                // From here on a fault may raise a complete barrier, which a strict view does not pass by itself.
                Bank.VIEWS.forEach(view -> Wait.patiently(RECOVERY)
                        .untilAsserted(() ->
                                replicas.get(replica).api.refreshed(view.getKey(), "{upTo: 'now', fallback: true}")));
            }
            // The next fault may also meet the recovery from this one.
            if (random.nextInt(3) > 0) {
                awaitCaughtUp(reader);
            }
        }
        writing = false;
        writer.join();
        awaitCaughtUp(reader);
        compareWithTheSource();
        reading = false;
        reader.join();
        assertThat(checks.get()).isGreaterThan(10L * faults);
    }

    private void startAll() {
        String prefix = Servers.name("bank");
        String own = "--freshet.sources.bank.";
        Db source = started(new Db(origin.url("postgres")));
        if (way.script) {
            source.execute(Debezium.script());
        }
        if (way.debezium) {
            Kafka kafka = started(new Kafka(broker.address()));
            kafka.topic(prefix + ".rows", 3);
            debezium = started(
                    new Debezium(kafka, source, prefix, Map.of()).routed().start());
        }
        if (way.debezium && way.script) {
            source.execute("SELECT freshet_source.announce()");
        }
        List<String> options = new ArrayList<>(List.of("start-paused=true"));
        if (way.debezium) {
            options.addAll(List.of(
                    "format=debezium-json",
                    "topic-pattern=" + prefix + "\\..*",
                    "transaction-topic=" + prefix + ".transaction"));
        }
        if (way.connected) {
            options.addAll(
                    List.of("database.url=" + toSource.url() + "&user=owner", "database.copy-rows=1000", "include=.*"));
        }
        try (Db db = new Db(postgres.url("postgres"))) {
            for (int replica = 0; replica < 2; replica++) {
                proxies.add(started(new Proxy(db.url())));
                Stream<String> common = Stream.of(
                        "--spring.datasource.url=" + proxies.get(replica).url(),
                        "--spring.datasource.hikari.connection-timeout=1500",
                        "--spring.datasource.hikari.validation-timeout=500",
                        "--spring.kafka.consumer.properties.session.timeout.ms=6000",
                        "--freshet.limits.silence=5s",
                        "--freshet.refresh.abandon-after=3s",
                        "--freshet.refresh.max-backoff=1s");
                replicas.add(started(new Jar(
                                db,
                                broker.address(),
                                Stream.concat(common, options.stream().map(own::concat))
                                        .toArray(String[]::new))
                        .launch()));
            }
        }
        replicas.forEach(Jar::ready);
    }

    /** As soon as their tables are there, and so while those are loaded. */
    private void defineViews() {
        Api api = replicas.get(0).api;
        api.act("bank", "resume");
        for (Map.Entry<String, String> view : Bank.VIEWS) {
            String more = Map.of("turnover", ", partitionBy: 'day'", "all_three", ", fallback: true")
                    .getOrDefault(view.getKey(), "");
            Wait.patiently(RECOVERY)
                    .untilAsserted(() -> api.define(
                            view.getKey(),
                            view.getValue(),
                            "{method: 'INCREMENTAL', onBarrier: 'REBUILD'" + more + "}"));
        }
    }

    private void inject(Fault fault, int number) {
        Jar replica = replicas.get(number);
        switch (fault) {
            case KILL -> {
                replica.kill();
                replica.start();
            }
            case TERMINATE -> {
                replica.stop();
                replica.start();
            }
            case FREEZE -> {
                Processes.signal("STOP", replica.pid());
                if (random.nextBoolean()) {
                    // The other one must take over on its own.
                    awaitCaughtUp(new CompletableFuture<>());
                } else {
                    Signal.sleep(Duration.ofMillis(random.nextInt(8_000)));
                }
                Processes.signal("CONT", replica.pid());
            }
            case CUT -> proxies.get(number).cut();
            case STALL -> proxies.get(number).stall();
            case CRASH_POSTGRES -> {
                postgres.crash();
                assertThat(replica.api.call("GET", "health/liveness", null).status())
                        .isEqualTo(200);
                Expected.within(replica.api.call("GET", "views", null).json(), "{code: 'UNAVAILABLE'}");
                postgres.start();
            }
            case RESTART_KAFKA -> {
                broker.stop();
                assertThat(replica.api.call("GET", "health/liveness", null).status())
                        .isEqualTo(200);
                Wait.asserted(
                        () -> Expected.within(replica.api.get("sources/bank"), "{lag: null, retrying: '~Kafka'}"));
                broker.start();
            }
            case CRASH_SOURCE -> {
                origin.crash();
                origin.start();
            }
            case STALL_SOURCE -> toSource.stall();
            case DROP_SLOT -> dropSlot();
            case ROTATE_PARTITIONS -> run(bank::rotate);
            case SWAP_TABLE -> run(bank::swap);
            case REWRITE_TABLE -> run(bank::rewrite);
            case VERIFY -> mend(replica, "verify");
            case LOAD -> mend(replica, "load");
            case FAIL_OVER -> origin.failOver(() -> Signal.sleep(Duration.ofMillis(random.nextInt(3_000))));
        }
    }

    private void dropSlot() {
        if (way.debezium) {
            debezium.startOver();
        } else {
            Wait.asserted(
                    () -> onSource(
                            db -> db.column(
                                    "SELECT pg_terminate_backend(active_pid, 1000), pg_drop_replication_slot(slot_name) FROM pg_replication_slots")));
        }
    }

    /** The mirror is spoilt by hand first, so that there is something to mend. */
    private void mend(Jar replica, String action) {
        Wait.asserted(() -> {
            try (Db db = new Db(postgres.url("postgres"))) {
                db.execute("UPDATE bank.accounts SET balance = balance + 500 WHERE id % 100 = 0");
            }
            replica.api.post("sources/bank", "{action: '" + action + "', table: 'bank.accounts'}");
        });
    }

    private void write() {
        while (writing) {
            try {
                onSource(db -> {
                    for (; writing; Signal.sleep(Duration.ofMillis(30))) {
                        bank.step(db);
                    }
                    return true;
                });
            } catch (IllegalStateException away) {
                assertThat(SqlErrors.isUnreachable(away)).as(away.getMessage()).isTrue();
                Signal.sleep(Duration.ofMillis(100));
            }
        }
    }

    private void run(Consumer<Db> statements) {
        onSource(db -> {
            statements.accept(db);
            return true;
        });
    }

    /** As the tables' owner. */
    private <T> T onSource(Function<Db, T> work) {
        try (Db db = new Db(origin.url("postgres"))) {
            synchronized (origin) {
                Connected.becomeOwner(db);
            }
            return work.apply(db);
        }
    }

    /** Without pause. A view may lack rows until it has first had some. */
    private void read() {
        Set<String> built = new HashSet<>();
        while (reading) {
            try (Db db = new Db(postgres.url("postgres"))) {
                while (reading) {
                    List<String> made = db.column("SELECT tablename FROM pg_tables WHERE schemaname = 'views'");
                    for (String state : db.column(Bank.states(view ->
                            made.contains(view.getKey()) ? "TABLE views." + view.getKey() : "SELECT WHERE false"))) {
                        String view = state.replaceFirst(" .*", "");
                        if (!state.equals(view) || built.contains(view)) {
                            built.add(view);
                            assertThat(bank.hasHad(state))
                                    .as("the source has had these rows of " + view)
                                    .isTrue();
                        }
                    }
                    if (built.size() == Bank.VIEWS.size()) {
                        stampsSeen.set(db.number(
                                "SELECT least(sum(count), (SELECT count FROM views.all_three)) FROM views.stamps"));
                        checks.incrementAndGet();
                    }
                }
            } catch (IllegalStateException away) {
                assertThat(SqlErrors.isUnreachable(away)).as(away.getMessage()).isTrue();
                Signal.sleep(Duration.ofMillis(100));
            }
        }
    }

    /** Until the views show what the source has committed by now. */
    private void awaitCaughtUp(CompletableFuture<Void> reader) {
        long stamps = onSource(db -> db.number("SELECT count(*) FROM bank.stamps"));
        Wait.patiently(RECOVERY).untilAsserted(() -> {
            reader.getNow(null);
            assertThat(stampsSeen.get()).as("the stamps that the views show").isGreaterThanOrEqualTo(stamps);
        });
    }

    /** With no request for a task: the replicas must get there on their own. */
    private void compareWithTheSource() {
        try (Db db = new Db(postgres.url("postgres"));
                Db source = new Db(origin.url("postgres"))) {
            Wait.asserted(() -> {
                Stream.of("accounts", "transfers", "stamps")
                        .forEach(table -> assertThat(db.rows("TABLE bank." + table))
                                .as(table)
                                .isEqualTo(source.rows("TABLE bank." + table)));
                Bank.VIEWS.forEach(view -> assertThat(db.rows("TABLE views." + view.getKey()))
                        .as(view.getKey())
                        .isEqualTo(source.rows(Bank.onSource(view.getValue()))));

                replicas.forEach(replica -> Expected.within(
                        replica.api.get("sources/bank"),
                        "{state: 'RUNNING', spilled: 0, retrying: null, deadLetters: 0, lag: "
                                + (way.debezium ? "0" : null) + "}"));
            });
        }
    }

    private <T extends AutoCloseable> T started(T part) {
        started.push(part);
        return part;
    }
}
