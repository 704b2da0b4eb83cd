package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import java.io.IOException;
import java.io.StringReader;
import java.net.URI;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.PGConnection;

/** Every way in which an application writes reaches its views, and none is disturbed. */
class WritesIT {
    private final Application app = new Application();

    @AfterEach
    void close() {
        app.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "PARTITIONED"})
    void everyKindOfStatementIsLogged(Shape shape) throws SQLException, IOException {
        app.run(shape.create("t"), """
                CREATE TABLE kinds (k int PRIMARY KEY);
                INSERT INTO kinds SELECT generate_series(0, 9);
                ALTER TABLE t ADD FOREIGN KEY (k) REFERENCES kinds ON UPDATE CASCADE ON DELETE CASCADE""");
        app.build("v", "SELECT id, k, v FROM t");
        app.db
                .connection()
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn(
                        "COPY t (id, k, v) FROM STDIN",
                        new StringReader("1\t1\t10\n2\t2\t\\N\n3\t3\t30\n-4\t4\t40\n5\t5\t50\n"));
        app.assertDelta("v");
        for (String statement : List.of(
                """
                MERGE INTO t USING (VALUES (1), (3), (6)) s (id) ON t.id = s.id
                WHEN MATCHED AND s.id = 1 THEN UPDATE SET v = 11 WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.id, 6, 60)""",
                "INSERT INTO t VALUES (1, 1, 1), (7, 7, 70) ON CONFLICT (id) DO UPDATE SET v = t.v + excluded.v",
                "INSERT INTO t VALUES (1, 1, 1), (8, 8, 80) ON CONFLICT DO NOTHING",
                "UPDATE kinds SET k = 20 WHERE k = 2; DELETE FROM kinds WHERE k = 5",
                """
                WITH gone AS (DELETE FROM t WHERE id = 6 RETURNING *), raised AS (UPDATE t SET v = v + 1 WHERE id = 7)
                INSERT INTO t SELECT id + 100, k, v FROM gone""",
                """
                BEGIN; UPDATE t SET v = 0 WHERE id = 8; SAVEPOINT lost; DELETE FROM t; ROLLBACK TO lost;
                SAVEPOINT kept; INSERT INTO t VALUES (9, 9, 90); RELEASE kept; COMMIT;
                BEGIN; DELETE FROM t; ROLLBACK""",
                // In a partitioned table, every row moves to the other partition.
                "UPDATE t SET id = -id",
                "MERGE INTO t USING (VALUES (-1)) s (id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = 1000")) {
            app.run(statement);
            app.assertDelta("v");
        }
    }

    @Test
    void aTableNeedsNoKeyAndItsOwnTriggersHaveTheLastWord() {
        app.run("""
                CREATE TABLE t (k int, v int);
                ALTER TABLE t REPLICA IDENTITY NOTHING;
                INSERT INTO t VALUES (1, 1), (1, 1), (1, 1), (NULL, NULL), (NULL, NULL);
                CREATE FUNCTION amend() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.v := NEW.v * 2; RETURN CASE WHEN NEW.v < 100 THEN NEW END; END $$;
                CREATE FUNCTION follow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE t SET v = v + 1 WHERE k = NEW.k; RETURN NULL; END $$;
                CREATE TRIGGER z BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION amend();
                CREATE TRIGGER a AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION follow()""");
        app.build("v", "TABLE t");
        app.run("DELETE FROM t WHERE ctid IN ('(0,1)', '(0,4)')", "INSERT INTO t VALUES (2, 2), (2, 2), (3, 99)");
        app.assertDelta("v");
    }

    @Test
    void aCommitThatComesLateIsNotLost() {
        app.run(Shape.PLAIN.create("t"));
        app.build("v", Shape.totals("t"));
        try (Db slow = app.session();
                Db doomed = app.session()) {
            slow.execute("BEGIN; INSERT INTO t VALUES (1, 1, 1); SAVEPOINT s; INSERT INTO t VALUES (2, 1, 2)");
            doomed.execute("BEGIN; INSERT INTO t VALUES (3, 1, 4)");
            for (int id = 4; id < 6; id++) {
                app.run("INSERT INTO t VALUES (" + id + ", 1, 8)");
                app.assertDelta("v");
            }
            doomed.execute("ROLLBACK");
            slow.execute("COMMIT");
        }
        app.assertDelta("v");
        assertThat(app.rows("v")).containsExactly("(1,4,19)");
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "PARTITIONED"})
    void theWritersSettingsDoNotChangeWhatIsLogged(Shape shape) {
        app.run(shape.create("t"), """
                ALTER TABLE t ADD d date, ADD at timestamptz, ADD span interval, ADD f float8, ADD b bytea, ADD a text[], ADD x text;
                CREATE FUNCTION format(text, anyelement) RETURNS text LANGUAGE sql AS 'SELECT ''forged''';
                DO 'BEGIN END'; -- Until PL/pgSQL is loaded, only a superuser may name its settings.
                CREATE FUNCTION write() RETURNS void LANGUAGE sql
                SET DateStyle = 'SQL, DMY' SET IntervalStyle = sql_standard SET TimeZone = 'Asia/Kolkata' SET extra_float_digits = -10
                SET plpgsql.extra_errors = 'all' SET backslash_quote = off SET bytea_output = escape SET array_nulls = off SET standard_conforming_strings = off SET search_path = %s, pg_catalog
                BEGIN ATOMIC
                    INSERT INTO t (id, d, at, span, f, b, a, x) VALUES
                        (1, '2026-02-03', '2026-02-03 04:05:06.789+00', '-1 day -2 hours', pi(), '\\x005c27', '{NULL,"NULL",""}', ''),
                        (2, NULL, 'infinity', '1 year -1 day', 'NaN', '', '[2:3]={a,b}', 'NULL');
                END""".formatted(app.name));
        app.build("v", "SELECT id, d, at, span, f, b, a, x FROM t");
        app.run("SELECT write()");
        app.assertDelta("v");
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "INHERITED"})
    void namesStayNames(Shape shape) {
        String table = Sql.name("a \"b\" 'c' $$ $function$ %s ${x} ? \\");
        List<String> columns = List.of(
                "found",
                "new",
                "old",
                "tg_op",
                "tg_relid",
                "n",
                "o",
                "xid",
                "weight",
                "relid",
                "select",
                "a\"b'c $$ $1 %I ${y} ? \\",
                "Ünï\ncode");
        app.run("CREATE TABLE %s (%s)"
                .formatted(table, Sql.list(columns, column -> Sql.name(column) + " int DEFAULT 1")));
        if (shape == Shape.INHERITED) {
            app.run("CREATE TABLE \"heir's \"\"%s\"\"\" () INHERITS (" + table + ")");
        }
        app.build("v", "TABLE " + table);
        app.run(
                "INSERT INTO " + table + " (found) VALUES (1), (2), (3)",
                "UPDATE " + table + " SET \"new\" = 5, tg_op = NULL WHERE found = 2",
                "DELETE FROM " + table + " WHERE found = 3");
        app.assertDelta("v");
    }

    /** A row that a subtransaction writes has that one's id. */
    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "PARTITIONED"})
    void aWriteCostsNoSubtransactionAndReadsNoTable(Shape shape) {
        app.run(shape.create("t"));
        app.build("v", Shape.totals("t"));
        try (Db other = app.session()) {
            app.run("BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t VALUES (1, 1, 1)");
            other.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t VALUES (2, 1, 2)");
            app.run("INSERT INTO t VALUES (3, 1, 3)");
            other.execute("INSERT INTO t VALUES (4, 1, 4)");
            assertThat(app.admin.column("SELECT relation::regclass FROM pg_locks WHERE mode = 'SIReadLock'"))
                    .isEmpty();
            app.run("COMMIT");
            other.execute("COMMIT");
        }
        assertThat(app.admin.column("SELECT xmin FROM " + app.logs("t").get(0)))
                .containsExactlyInAnyOrderElementsOf(app.admin.column("SELECT xmin FROM t"));
        app.assertDelta("v");
    }

    @Test
    void aWriterNeedsOnlyItsRightOnTheTableAndMayComeThroughAPooler() throws IOException, SQLException {
        String writer = Servers.name("writer");
        app.admin.execute("CREATE ROLE " + writer + " LOGIN PASSWORD 'secret'");
        app.run(
                Shape.PLAIN.create("t"),
                "GRANT USAGE ON SCHEMA %1$s TO %2$s; GRANT INSERT ON t TO %2$s".formatted(app.name, writer));
        app.build("v", Shape.totals("t"));
        String insert = "INSERT INTO " + app.name + ".t VALUES (%d, 1, 1)";
        try (Pooler pooler = new Pooler(app.admin, "transaction", writer, "secret");
                Db first = new Db(pooler.url());
                Db second = first.another()) {
            String settings = "SELECT name, setting FROM pg_settings WHERE name NOT LIKE 'plpgsql.%'";
            List<String> before = first.rows(settings);
            first.execute(insert.formatted(1));
            assertThat(second.rows(settings)).isEqualTo(before);
            // The second takes the session that the first has just used, so the first gets another.
            second.execute("BEGIN; " + insert.formatted(2));
            first.execute(insert.formatted(3));
            app.assertDelta("v");
            second.execute("COMMIT");
        }
        app.assertDelta("v");
    }

    @ParameterizedTest
    @EnumSource
    void writesInReplicaModeAreLoggedOnce(Shape shape) {
        app.run(shape.create("t"));
        app.build("v", Shape.totals("t"));
        app.admin.execute("SET session_replication_role = replica;" + Shape.writes("t", shape.leaf("t"), 1));
        app.assertDelta("v");
        app.admin.execute("SET session_replication_role = local;" + Shape.writes("t", shape.leaf("t"), 2));
        app.assertDelta("v");
        app.admin.execute("SET session_replication_role = replica; TRUNCATE " + shape.leaf("t"));
        app.assertBarrier("v");
    }

    /** A subscription's first copy fires statement triggers and row triggers. Its later changes fire only row triggers. */
    @Test
    void aSubscriptionsWritesAreLoggedOnce() {
        String tables = Shape.PLAIN.create("plain") + ";" + Shape.PARTITIONED.create("parted");
        app.run(tables);
        app.build("plain", Shape.totals("plain"));
        app.build("parted", Shape.totals("parted"));
        try (Db publisher = Servers.newDatabase()) {
            URI address = URI.create(publisher.url().substring("jdbc:".length()));
            publisher.execute(
                    "CREATE SCHEMA %1$s; SET search_path = %1$s; %2$s; CREATE PUBLICATION feed FOR ALL TABLES WITH (publish_via_partition_root)"
                            .formatted(app.name, tables));
            publisher.execute(Shape.writes("plain", "plain", 1) + ";" + Shape.writes("parted", "parted_low", 1));
            publisher.execute("SELECT pg_create_logical_replication_slot('" + app.name + "', 'pgoutput')");
            app.admin.execute(
                    "CREATE SUBSCRIPTION %s CONNECTION 'host=127.0.0.1 port=%s user=postgres dbname=%s' PUBLICATION feed WITH (create_slot = false)"
                            .formatted(
                                    app.name,
                                    publisher.text("SHOW port"),
                                    address.getPath().substring(1)));
            try {
                assertFollowed(publisher);
                publisher.execute(Shape.writes("plain", "plain", 2) + ";" + Shape.writes("parted", "parted_low", 2)
                        + "; UPDATE parted SET id = -1000 WHERE id = 12");
                assertFollowed(publisher);
                publisher.execute("TRUNCATE plain");
                Wait.until(
                        "the table is empty", () -> app.db.rows("TABLE plain").isEmpty());
                app.assertBarrier("plain");
            } finally {
                app.admin.execute("DROP SUBSCRIPTION " + app.name);
            }
        }
    }

    private void assertFollowed(Db publisher) {
        for (String table : List.of("plain", "parted")) {
            Wait.asserted(() -> assertThat(app.db.rows("TABLE " + table)).isEqualTo(publisher.rows("TABLE " + table)));
            app.assertDelta(table);
        }
    }

    @Test
    void upToNowAndCatchUpNeedNoSource() {
        app.run(Shape.PLAIN.create("t"));
        app.build("totals", Shape.totals("t"));
        app.build("v", "SELECT sum(total) FROM views.totals");
        app.run(Shape.writes("t", "t", 1));
        app.api().refreshed("v", "{upTo: 'now', catchUp: true}");
        app.assertRight("totals");
        app.assertRight("v");
    }

    @Test
    void aViewFollowsItsTablesByItselfAndMayJoinMirrorsAndViews() {
        try (Feed feed = Feed.of("freshet-json")) {
            feed.send(
                    Api.json(
                            "{op: 'create_table', table: 'shop.names', columns: [{name: 'k', type: 'int'}, {name: 'name', type: 'text'}], key: ['k']}"),
                    Api.json("{op: 'insert', table: 'shop.names', after: {k: 1, name: 'one'}}"));
            feed.api.drained(feed.name);
            app.run(Shape.PLAIN.create("t"), Shape.writes("t", "t", 1));
            app.build("totals", Shape.totals("t"), "{trigger: 'ON_COMMIT'}");
            app.build(
                    "v",
                    feed.own("SELECT id, name, total FROM t JOIN shop.names USING (k) JOIN views.totals USING (k)"));
            feed.send(Api.json("{op: 'insert', table: 'shop.names', after: {k: 2, name: 'two'}}"));
            feed.api.drained(feed.name);
            app.run(Shape.writes("t", "t", 2));
            Wait.asserted(() -> app.assertRight("totals"));
            app.assertDelta("v");
        }
    }
}
