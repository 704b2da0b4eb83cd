package dev.freshet.sandbox;

import dev.freshet.Freshet;
import dev.freshet.rig.Broker;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Debezium;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Wait;
import dev.freshet.runtime.Signal;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.core.env.Environment;

/** {@code ./mvnw spring-boot:test-run}: a changing shop, Debezium, Kafka and the service, all on loopback. */
public final class Sandbox {
    private static final Duration TRADE = Duration.ofMillis(250);
    private static final int TRADES_PER_DAY = 80;

    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private boolean stopping;

    private Sandbox() {}

    public static void main(String[] arguments) {
        Sandbox sandbox = new Sandbox();
        Runtime.getRuntime().addShutdownHook(new Thread(sandbox::stop));
        try {
            sandbox.run(arguments);
        } catch (RuntimeException error) {
            if (!sandbox.isStopping()) {
                LoggerFactory.getLogger(Sandbox.class).error("The sandbox failed", error);
            }
            System.exit(1);
        }
    }

    private void run(String[] arguments) {
        Postgres postgres = start(() -> new Postgres(Map.of()));
        Broker broker = start(Broker::new);
        Kafka kafka = start(() -> new Kafka(broker.address()));
        try (Db admin = new Db(postgres.url("postgres"))) {
            admin.execute("CREATE DATABASE source");
            admin.execute("CREATE DATABASE freshet");
        }
        Db source = start(() -> new Db(postgres.url("source")));
        Shop shop = new Shop(source);
        Connected.addReader(source);
        source.execute(Debezium.script());
        start(() -> new Debezium(
                        kafka,
                        source,
                        "src",
                        Map.of(
                                "snapshot.mode",
                                "no_data",
                                "table.include.list",
                                "shop\\..*",
                                "publication.autocreate.mode",
                                "filtered"))
                .start());
        source.execute("SELECT freshet_source.announce()");
        Environment environment = start(() -> new SpringApplicationBuilder(Freshet.class)
                        .registerShutdownHook(false)
                        // Defaults, so that arguments, system properties and the environment override them.
                        .properties(
                                "server.address=127.0.0.1",
                                "spring.datasource.url=" + postgres.url("freshet"),
                                "spring.kafka.bootstrap-servers=" + broker.address(),
                                "freshet.security.admin-password=admin",
                                "freshet.security.viewer-password=viewer",
                                "freshet.sources.shop.format=debezium-json",
                                "freshet.sources.shop.topic-pattern=src\\..*",
                                "freshet.sources.shop.transaction-topic=src.transaction",
                                "freshet.sources.shop.database.url=jdbc:postgresql://127.0.0.1:" + postgres.port()
                                        + "/source",
                                "freshet.sources.shop.database.username=reader",
                                "freshet.sources.shop.database.password=" + Connected.PASSWORD,
                                "freshet.sources.shop.include=shop\\..*",
                                "freshet.views.last_minute.query=" + Shop.LAST_MINUTE,
                                "freshet.views.revenue_history.query=" + Shop.DAILY_REVENUE,
                                "freshet.views.revenue_history.partition-by=dt",
                                "freshet.views.revenue_history.retain=30",
                                "freshet.views.daily_revenue.partition-by=dt",
                                "freshet.views.daily_revenue.query=" + Shop.DAILY_REVENUE)
                        .run(arguments))
                .getEnvironment();
        try (Db views = new Db(postgres.url("freshet"))) {
            Wait.until(
                    "the view is built",
                    () -> views.has("views.daily_revenue")
                            && views.number("SELECT count(*) FROM views.daily_revenue") > 0);
        }
        explain(postgres, broker, environment);
        for (long trades = 1; ; trades++) {
            Signal.sleep(TRADE);
            if (shop.isWriting()) {
                shop.trade();
                if (trades % TRADES_PER_DAY == 0) {
                    System.out.println("The shop dropped the partition of " + shop.dropOldestDay() + ".");
                }
            }
        }
    }

    private static void explain(Postgres postgres, Broker broker, Environment environment) {
        String port = environment.getProperty("local.management.port", environment.getProperty("local.server.port"));
        boolean ownPassword = !"admin".equals(environment.getProperty("freshet.security.admin-password"));
        System.out.printf("""

                The sandbox is running. Ctrl-C stops it, and its data goes with it.

                  The page           http://127.0.0.1:%2$s/   as admin, with the password %4$s
                  Read the view      psql -h 127.0.0.1 -p %1$d -U postgres freshet -c 'TABLE views.daily_revenue ORDER BY 1, 2'
                  A sliding view     psql -h 127.0.0.1 -p %1$d -U postgres freshet -c 'TABLE views.last_minute'
                  Its status         curl -u admin:%4$s http://127.0.0.1:%2$s/actuator/views/daily_revenue
                  Refresh it         curl -u admin:%4$s -H 'Content-Type: application/json' -d '{"upTo":"now","wait":true}' http://127.0.0.1:%2$s/actuator/refreshes/daily_revenue
                  The source         psql -h 127.0.0.1 -p %1$d -U postgres source
                  Stop its writes    psql -h 127.0.0.1 -p %1$d -U postgres source -c 'UPDATE sandbox SET writing = false'
                  Kafka              %3$s

                """, postgres.port(), port, broker.address(), ownPassword ? "YOUR_PASSWORD" : "admin");
    }

    /** A signal that comes meanwhile waits, so that no server is left that nobody knows of. */
    private synchronized <T extends AutoCloseable> T start(Supplier<T> part) {
        if (stopping) {
            throw new IllegalStateException("The sandbox is stopping");
        }
        T running = part.get();
        started.push(running);
        return running;
    }

    private synchronized boolean isStopping() {
        return stopping;
    }

    private synchronized void stop() {
        stopping = true;
        for (AutoCloseable part : started) {
            try {
                part.close();
            } catch (Exception error) {
                LoggerFactory.getLogger(Sandbox.class).warn("{} did not stop cleanly", part, error);
            }
        }
    }
}
