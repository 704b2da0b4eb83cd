package dev.freshet.packaged;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.Signal;
import dev.freshet.rig.Api;
import dev.freshet.rig.Broker;
import dev.freshet.rig.Db;
import dev.freshet.rig.Debezium;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Processes;
import dev.freshet.rig.Proxy;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * Two packaged replicas keep strict views on a {@link Bank} that real Debezium reads, while they, their connections, their
 * PostgreSQL and Kafka fail. {@code -Dfaults} and {@code -Dseed} set the run; the seed fixes the faults and the transactions,
 * but not how they interleave.
 */
@Tag("long")
class FaultIT {
    private enum Fault {
        KILL,
        TERMINATE,
        FREEZE,
        CUT,
        STALL,
        CRASH_POSTGRES,
        RESTART_KAFKA
    }

    private static final int FAULTS = Integer.getInteger("faults", Fault.values().length);
    private static final long SEED = Long.getLong("seed", 1);
    private static final Duration RECOVERY = Duration.ofMinutes(3);

    private final Random random = new Random(SEED);
    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private final Postgres postgres = started(new Postgres(Map.of("fsync", "on", "synchronous_commit", "on")));
    private final Broker broker = started(new Broker());
    private final Db source = started(Servers.newDatabase());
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

    @Test
    void nothingIsLostOrDoubledAndTheTotalIsNeverOff() {
        Bank bank = new Bank(source, SEED);
        startAll();
        CompletableFuture<Void> reader = CompletableFuture.runAsync(this::read, new SimpleAsyncTaskExecutor());
        CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> write(bank), new SimpleAsyncTaskExecutor());
        List<Fault> round = new ArrayList<>();
        for (int number = 1; number <= FAULTS; number++) {
            if (round.isEmpty()) {
                round.addAll(List.of(Fault.values()));
            }
            Fault fault = round.remove(random.nextInt(round.size()));
            int replica = random.nextInt(2);
            System.out.printf(
                    "Fault %d of %d: %s, replica %d; the total was checked %,d times%n",
                    number, FAULTS, fault, replica, checks.get());
            inject(fault, replica);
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
        assertThat(checks.get()).isGreaterThan(10L * FAULTS);
    }

    private void startAll() {
        String prefix = Servers.name("bank");
        try (Db db = new Db(postgres.url("postgres"))) {
            for (int replica = 0; replica < 2; replica++) {
                proxies.add(started(new Proxy(db.url())));
                replicas.add(started(new Jar(
                                db,
                                broker.address(),
                                "--spring.datasource.url="
                                        + proxies.get(replica).url(),
                                "--spring.datasource.hikari.connection-timeout=1500",
                                "--spring.datasource.hikari.validation-timeout=500",
                                "--spring.kafka.consumer.properties.session.timeout.ms=6000",
                                "--freshet.limits.silence=5s",
                                "--freshet.refresh.abandon-after=3s",
                                "--freshet.refresh.max-backoff=1s",
                                "--freshet.sources.bank.format=debezium-json",
                                "--freshet.sources.bank.topic-pattern=" + prefix + "\\..*",
                                "--freshet.sources.bank.transaction-topic=" + prefix + ".transaction")
                        .launch()));
            }
            Kafka kafka = started(new Kafka(broker.address()));
            kafka.topic(prefix + ".rows", 3);
            source.execute(Debezium.script());
            started(new Debezium(kafka, source, prefix, Map.of()).routed().start());
            source.execute("SELECT freshet_source.announce()");
            Api api = replicas.get(0).ready().api;
            for (Map.Entry<String, String> view : Bank.VIEWS) {
                Wait.asserted(() -> api.define(
                        view.getKey(),
                        view.getValue(),
                        "{method: 'INCREMENTAL', onBarrier: 'REBUILD', build: 'DEFERRED'"
                                + (view.getKey().equals("turnover") ? ", partitionBy: 'day'}" : "}")));
            }
            api.drained("bank");
            Bank.VIEWS.forEach(view -> api.refreshed(view.getKey(), "{method: 'COMPLETE'}"));
            replicas.get(1).ready();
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
        }
    }

    private void write(Bank bank) {
        while (writing) {
            bank.step();
            Signal.sleep(Duration.ofMillis(30));
        }
    }

    private void read() {
        while (reading) {
            try (Db db = new Db(postgres.url("postgres"))) {
                while (reading) {
                    assertThat(db.column("""
                            SELECT total FROM views.total UNION ALL SELECT sum(total) FROM views.branches
                            UNION ALL SELECT total FROM views.of_branches UNION ALL SELECT sum(balance) FROM bank.accounts""")).hasSize(4).containsOnly(String.valueOf(Bank.TOTAL));
                    stampsSeen.set(db.number("SELECT sum(count) FROM views.stamps"));
                    checks.incrementAndGet();
                    Signal.sleep(Duration.ofMillis(20));
                }
            } catch (IllegalStateException away) {
                Signal.sleep(Duration.ofMillis(100));
            }
        }
    }

    /** Until a view shows what the source has committed by now. */
    private void awaitCaughtUp(CompletableFuture<Void> reader) {
        long stamps = source.number("SELECT count(*) FROM bank.stamps");
        Wait.patiently(RECOVERY).alias("the views have caught up").until(() -> {
            reader.getNow(null);
            return stampsSeen.get() >= stamps;
        });
    }

    /** With no request for a task: the replicas must get there on their own. */
    private void compareWithTheSource() {
        try (Db db = new Db(postgres.url("postgres"))) {
            Wait.asserted(() -> {
                Stream.of("accounts", "transfers", "stamps")
                        .forEach(table -> assertThat(db.rows("TABLE bank." + table))
                                .as(table)
                                .isEqualTo(source.rows("TABLE bank." + table)));
                Bank.VIEWS.forEach(view -> assertThat(db.rows("TABLE views." + view.getKey()))
                        .as(view.getKey())
                        .isEqualTo(source.rows(view.getValue()
                                .replace(
                                        "views.branches",
                                        "(" + Bank.VIEWS.get(1).getValue() + ")"))));
                assertThat(db.number("SELECT count(*) FROM freshet.spill")).isZero();
                replicas.forEach(replica -> Expected.within(
                        replica.api.get("sources/bank"), "{state: 'RUNNING', lag: 0, retrying: null, deadLetters: 0}"));
            });
        }
    }

    private <T extends AutoCloseable> T started(T part) {
        started.push(part);
        return part;
    }
}
