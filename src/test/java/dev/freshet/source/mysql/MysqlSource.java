package dev.freshet.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Canal;
import dev.freshet.rig.Connect;
import dev.freshet.rig.Mysql;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.source.Sources;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** A database of real MySQL, and a source of the shared service that reads it. In SQL and settings, {@code shop} stands for its name. */
final class MysqlSource implements AutoCloseable {
    static final String COUNTED = "format: debezium-json\ntransaction-topic: shop.transaction\n";

    final String name = Servers.name("my");
    final Service service = Service.shared();
    final Api api = service.api;
    final Mysql.Session session;
    private final Mysql mysql;
    private Canal canal;
    private boolean captured;
    private int marks;

    MysqlSource(String tables) {
        this(Mysql.shared(), tables);
    }

    MysqlSource(Mysql mysql, String tables) {
        this.mysql = mysql;
        this.session = mysql.newDatabase(name);
        run("CREATE TABLE mark (id int PRIMARY KEY, n int); INSERT INTO mark VALUES (0, 0);" + tables);
    }

    /** Starts Debezium with further settings. */
    MysqlSource capture(String settings) {
        return capture(mysql, settings);
    }

    MysqlSource capture(Mysql server, String settings) {
        Connect.shared().capture(server, name, own(settings));
        captured = true;
        return this;
    }

    /** Starts the source on all of Debezium's topics, or starts it anew. */
    MysqlSource read(String options) {
        service.bean(Sources.class).remove(name);
        service.source(
                name,
                own((options.contains("topic-pattern") || options.contains("topics:")
                                ? ""
                                : "topic-pattern: '(__debezium-heartbeat.)?shop([.].*)?'\n")
                        + "include: 'shop(_.*)?[.].*'\n" + options));
        return this;
    }

    MysqlSource readThroughCanal(String options) {
        Servers.kafka().topic(name, 1);
        canal = new Canal(mysql, session, name);
        return read("format: canal-json\ntopics: shop\n" + options);
    }

    void run(String sql) {
        session.execute(own(sql));
    }

    /** Runs the statements, and waits until they are in the mirrors. */
    void write(String sql) {
        run(sql);
        sync();
    }

    MysqlSource sync() {
        run("UPDATE shop.mark SET n = " + ++marks);
        awaitMark(marks).api.drained(name);
        return this;
    }

    MysqlSource awaitMark(int mark) {
        Wait.asserted(() -> {
            JsonNode report = report();
            if (report.path("state").asString().equals("HALTED")) {
                throw new UnsupportedOperationException(report.path("error").asString());
            }
            assertThat(service.db.has(name + ".mark")
                            && service.db.number(own("SELECT coalesce(max(n), -1) FROM shop.mark")) == mark)
                    .as(() -> report + (captured ? Connect.shared().status(name) : ""))
                    .isTrue();
        });
        return this;
    }

    JsonNode report() {
        return api.get("sources/" + name);
    }

    /** Those of a table's that call for action. */
    List<String> warnings(String table) {
        return report().path("tables")
                .valueStream()
                .filter(each -> each.path("name").asString().equals(name + "." + table))
                .flatMap(each -> each.path("warnings")
                        .valueStream()
                        .filter(warning -> each.path("caveats").valueStream().noneMatch(warning::equals)))
                .map(JsonNode::asString)
                .toList();
    }

    List<String> mirrored(String select) {
        return Mysql.rows(service.db.connection(), own(select));
    }

    void assertEqual(String... tables) {
        for (String table : tables) {
            assertThat(mirrored("TABLE shop." + table)).as(table).isEqualTo(session.rows(own("TABLE shop." + table)));
        }
    }

    /** A strict view that is refreshed by hand. */
    void define(String view, String query, String options) {
        api.define(
                name + view,
                own(query),
                "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'" + options + "}");
    }

    /** Returns the task, after comparing the view with its query on MySQL. */
    JsonNode assertRefreshed(String view, String options) {
        JsonNode task = api.refreshed(name + view, options);
        assertThat(mirrored("TABLE views." + name + view))
                .as(view)
                .isEqualTo(session.rows(
                        api.get("views/" + name + view).path("query").asString()));
        return task;
    }

    String viewWarnings(String view) {
        return api.get("views/" + name + view).path("warnings").toString();
    }

    String own(String text) {
        return text.replaceAll("\\bshop(?![a-z])", name);
    }

    @Override
    public void close() {
        if (captured) {
            Connect.shared().remove(name);
        }
        Optional.ofNullable(canal).ifPresent(Canal::close);
        service.dropViews();
        service.bean(Sources.class).remove(name);
        session.close();
    }
}
