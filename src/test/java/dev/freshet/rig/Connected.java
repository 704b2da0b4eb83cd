package dev.freshet.rig;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.CatchUp;
import dev.freshet.source.Sources;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A source database to which a service has a connection. Either real Debezium reads it, and the service's role can only SELECT; or the
 * service reads its slot, as a role that owns the tables and is no superuser.
 */
public final class Connected implements AutoCloseable {
    public static final String PASSWORD = "source-secret";

    public final String name = Servers.name("con");
    public final Db db;
    /** Null for a slot. */
    public final Debezium debezium;

    public final Service service;
    public final Api api;
    private boolean started;

    /** Whether the source is left without {@code include}, so that only what views read is mirrored. Most tests look at the mirrors of all tables. */
    public boolean onDemand;

    /** With no service, it is for a jar to read. With no connector's settings, it is read through a slot. */
    public Connected(Service service, Map<String, String> connector) {
        this(service, connector, Servers.newSource());
    }

    public Connected(Service service, Map<String, String> connector, Db db) {
        this.db = db;
        this.service = service;
        this.api = service == null ? null : service.api;
        this.debezium = connector == null ? null : new Debezium(Servers.kafka(), db, name, connector).routed();
        addReader(db);
        db.execute("CREATE EXTENSION citext; CREATE EXTENSION hstore; CREATE EXTENSION ltree");
        if (connector == null) {
            becomeOwner(db);
        } else {
            Servers.kafka().topic(name + ".rows", 3);
        }
        db.execute("CREATE SCHEMA " + name);
    }

    /** From now on, what this connection makes belongs to the role {@code owner}. */
    public static void becomeOwner(Db db) {
        db.execute("""
            DO $$ BEGIN
                IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'owner') THEN CREATE ROLE owner LOGIN REPLICATION PASSWORD '%s'; END IF;
                EXECUTE format('GRANT CREATE ON DATABASE %%I TO owner', current_database());
            END $$;
            SET ROLE owner""".formatted(PASSWORD));
    }

    public static void addReader(Db db) {
        db.execute("""
                DO $$ BEGIN
                    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'reader') THEN
                        CREATE ROLE reader LOGIN PASSWORD '%s' IN ROLE pg_read_all_data;
                    END IF;
                END $$""".formatted(PASSWORD));
    }

    /** Starts the connector, and then the source. The options are YAML in flow style: those of the source, and those of its database. */
    public Connected start(boolean script, String options, String databaseOptions) {
        startConnector(script);
        configure(options, databaseOptions);
        return this;
    }

    public void startConnector(boolean script) {
        if (script) {
            administer(Debezium.script());
        }
        if (debezium == null) {
            return;
        }
        debezium.start();
        started = true;
        if (script) {
            db.execute("SELECT freshet_source.announce()");
        }
    }

    /** As a restart with another configuration would. With null for the database's options, the source has no connection. */
    public void configure(String given, String databaseOptions) {
        String options = onDemand || given.contains("include:") ? given : "include: '(?s).*', " + given;
        service.bean(Sources.class).remove(name);
        String url = databaseOptions != null && databaseOptions.contains("url:") ? "" : "url: '" + url() + "', ";
        if (debezium == null) {
            service.source(
                    name,
                    "{database: {" + url + "username: owner, password: " + PASSWORD + ", " + databaseOptions + "}, "
                            + own(options) + "}");
            return;
        }
        service.source(
                name,
                "{format: debezium-json, topic-pattern: '" + name + "\\..*', "
                        + (debezium.marksTransactions() ? "transaction-topic: " + name + ".transaction, " : "")
                        + (databaseOptions == null
                                ? ""
                                : "database: {" + url + "username: reader, password: " + PASSWORD + ", "
                                        + databaseOptions + "}, ")
                        + options + "}");
    }

    public String url() {
        return db.url().replaceFirst("\\?.*", "");
    }

    /** With {@code shop} for the source's own schema. */
    public String own(String text) {
        return text.replaceAll("\\bshop\\b", name);
    }

    /** Only a superuser may choose the mode of a replica. */
    public void execute(String statements) {
        if (statements.contains("session_replication_role")) {
            administer(statements);
        } else {
            db.execute(own(statements));
        }
    }

    /** As a superuser. */
    public void administer(String statements) {
        try (Db superuser = db.another()) {
            superuser.execute(own(statements));
        }
    }

    /** For every new session of the database, and for {@link #db}, whose driver insists on printing dates as ISO does. */
    public void setDefault(String setting) {
        administer("ALTER DATABASE " + db.text("SELECT current_database()") + " SET " + setting);
        execute("SET " + setting.replace("SQL,", "ISO,"));
    }

    /** Waits until every mirror has all that the source has committed. */
    public void syncAll() {
        sync();
        // The first round may bring new tables.
        for (int round = 0; round < 2; round++) {
            sync(report().path("tables")
                    .valueStream()
                    .map(table -> table.path("name").asString())
                    .toArray(String[]::new));
        }
    }

    public JsonNode report() {
        return api.get("sources/" + name);
    }

    /** Waits until the mirrors of these tables have all that the source has committed. */
    public void sync(String... tables) {
        Wait.until(
                "the source has been looked at",
                () -> onDemand || !api.get("sources/" + name).path("tables").isEmpty());
        service.bean(CatchUp.class)
                .withCommits(
                        Stream.of(tables).map(this::own).map(TableName::parse).toList());
    }

    public void assertMirrored(String table) {
        sync(table);
        assertThat(service.db.rows(own("TABLE " + table))).as(table).isEqualTo(db.rows(own("TABLE " + table)));
    }

    /** Returns the table's report. */
    public JsonNode verify(String table, boolean repair) {
        return table(
                api.post(
                        "sources/" + name,
                        own("{action: 'verify', wait: true, repair: " + repair + ", table: '" + table + "'}")),
                own(table));
    }

    public JsonNode table(String table) {
        return table(api.get("sources/" + name), own(table));
    }

    public static JsonNode table(JsonNode source, String table) {
        return source.path("tables")
                .valueStream()
                .filter(each -> each.path("name").asString().equals(table))
                .findFirst()
                .orElseThrow(() -> new AssertionError("No " + table + " in " + source));
    }

    @Override
    public void close() {
        if (service != null) {
            service.dropViews();
            if (debezium == null) {
                // Or its slot would outlast the test.
                api.call("POST", "sources/" + name, "{action: 'detach', confirm: '" + name + "'}");
            }
            service.bean(Sources.class).remove(name);
        }
        if (started) {
            debezium.close();
        }
        db.close();
    }
}
