package dev.freshet.rig;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.source.Sources;
import java.util.List;
import java.util.Map;

/** A source database that real Debezium reads into a service. */
public final class Upstream implements Origin, AutoCloseable {
    private static Upstream shared;

    public final String name = Servers.name("up");
    public final Db db = Servers.newDatabase();
    public final Service service;
    public final Debezium debezium;
    private long mark;

    public Upstream(Service service, Map<String, String> connector) {
        this.service = service;
        this.debezium = new Debezium(Servers.kafka(), db, name, connector);
        db.execute(
                "CREATE SCHEMA %1$s; CREATE TABLE %1$s.mark (id bigint PRIMARY KEY); INSERT INTO %1$s.mark VALUES (0)"
                        .formatted(name));
    }

    public static synchronized Upstream shared() {
        if (shared == null) {
            shared = Servers.closedAtExit(new Upstream(Service.shared(), Map.of()));
            shared.debezium.routed();
            Servers.kafka().topic(shared.name + ".rows", 3);
            shared.start();
        }
        return shared;
    }

    /** Installs the script, takes the snapshot and announces the tables, in the manual's order. */
    public Upstream start() {
        return start(Debezium.script());
    }

    public Upstream start(String script) {
        db.execute(script);
        debezium.start();
        db.execute("SELECT freshet_source.announce()");
        service.source(
                name,
                "{format: debezium-json, topic-pattern: '%1$s\\..*', transaction-topic: %1$s.transaction}"
                        .formatted(name));
        return this;
    }

    @Override
    public Service service() {
        return service;
    }

    @Override
    public Db db() {
        return db;
    }

    /** Waits until everything that the source has committed is in the mirrors. */
    @Override
    public void sync() {
        db.execute("UPDATE %s.mark SET id = %d".formatted(name, ++mark));
        Wait.until("the source's changes are in the mirrors", () -> {
            debezium.restartIfFailed();
            assertThat(service.db.text("SELECT halt FROM freshet.source WHERE name = '" + name + "'"))
                    .isNull();
            return service.db.has(name + ".mark")
                    && service.db.rows("TABLE " + name + ".mark").equals(List.of("(" + mark + ")"));
        });
    }

    @Override
    public void close() {
        service.bean(Sources.class).remove(name);
        debezium.close();
        db.close();
    }
}
