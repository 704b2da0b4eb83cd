package dev.freshet.source.mysql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Servers;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** DDL that changes rows with no row event. Real MySQL runs it, and says what the rows are then. */
class MysqlDdlIT {
    private static MysqlSource source;

    @BeforeAll
    static void start() {
        source = new MysqlSource("").readThroughCanal("zero-dates: 'null'");
    }

    @AfterAll
    static void stop() {
        source.close();
    }

    @Test
    void eachClauseMeansTheTableAsItWasBeforeTheStatement() {
        source.write("CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int); INSERT INTO t VALUES (1, 10, 20, 30)");
        for (String clauses : List.of(
                "RENAME COLUMN a TO b, RENAME COLUMN b TO a",
                "CHANGE A b bigint, CHANGE b c int, CHANGE c a int",
                "ADD a int DEFAULT 7, DROP a",
                "ADD c int DEFAULT 8, RENAME COLUMN a TO b, RENAME COLUMN c TO a, DROP b",
                "RENAME COLUMN id TO c, RENAME COLUMN c TO id")) {
            source.write("ALTER TABLE t " + clauses);
            assertSame("SELECT id, a, b, c FROM shop.t", clauses);
        }
        source.write("UPDATE t SET a = 0");
        assertSame("SELECT id, a, b, c FROM shop.t", "by the renamed key");
    }

    @Test
    void olderRowsGetTheDefaultAsMysqlStoresIt() {
        List<String> columns =
                """
                enum('New','Old') DEFAULT 'new'; enum('New ','Old') NOT NULL; enum('é','o') DEFAULT 'E '
                enum('a','A') COLLATE utf8mb4_bin DEFAULT 'A'; set('a','b') DEFAULT 'B,a,b'; set('a') NOT NULL
                year DEFAULT 24; year DEFAULT '70'; year DEFAULT '0'; year DEFAULT 24.6; year DEFAULT 2001
                time DEFAULT '1030'; time DEFAULT 103000; time DEFAULT -5; time DEFAULT '10:30'; time DEFAULT '1 10:30'; time NOT NULL
                time DEFAULT 130; time DEFAULT 1003000; time(1) DEFAULT '1:2:3.44'
                date DEFAULT '240102'; date DEFAULT 19990102; date DEFAULT '99/1/2'; date DEFAULT '2024-01-02 10:00:00'
                datetime DEFAULT 20240102103000; datetime DEFAULT '24-1-2 3:4:5.4'; datetime DEFAULT '2024-01-02T10:00'
                int DEFAULT 2.5; int DEFAULT ' -2.5'; int DEFAULT 1e2; int DEFAULT b'11'; decimal(5,1) DEFAULT 1.25; double DEFAULT '.5'
                char(5) DEFAULT 'a  '; char varying(5) DEFAULT 'a  '; varchar(3) DEFAULT 'a    '; varchar(9) DEFAULT 'a' 'b'
                varchar(9) DEFAULT 007; varchar(9) DEFAULT .50""".lines().flatMap(line -> Stream.of(line.split("; ", -1))).toList();
        source.write("CREATE TABLE d (id int PRIMARY KEY); INSERT INTO d VALUES (1)");
        alter(
                "d",
                IntStream.range(0, columns.size())
                        .mapToObj(at -> "ADD c" + at + " " + columns.get(at))
                        .collect(joining(", ", "ALTER TABLE d ", "")));
        for (int at = 0; at < columns.size(); at++) {
            assertSame("SELECT concat(c" + at + ") FROM shop.d", columns.get(at));
        }

        alter("d", "ALTER TABLE d ADD x char(2) BYTE DEFAULT 07, ADD y varbinary(9) DEFAULT 0x141");
        assertThat(source.mirrored("SELECT upper(encode(x || y, 'hex')) FROM shop.d"))
                .isEqualTo(source.session.rows("SELECT hex(concat(x, y)) FROM d"));
    }

    @Test
    void optionsChangeNoRowAndHideNoClauseThatFollowsThem() {
        source.write("""
                CREATE TABLE p (id int PRIMARY KEY, period int) PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (5), PARTITION high VALUES LESS THAN (9));
                INSERT INTO p VALUES (1, 1), (7, 7)""");
        alter("p", """
                ALTER TABLE p REPAIR PARTITION low, high; ALTER TABLE p DROP period, ENGINE=InnoDB REMOVE PARTITIONING;
                ALTER TABLE p MAX_ROWS 1000 MIN_ROWS=1, AVG_ROW_LENGTH=10; ALTER TABLE p AUTOEXTEND_SIZE=4M; ALTER TABLE p AUTOEXTEND_SIZE 0;
                ALTER TABLE p TABLESPACE innodb_system; ALTER TABLE p SECONDARY_ENGINE=NULL; ALTER TABLE p PACK_KEYS 1 CHECKSUM 1;
                REPAIR TABLE p; ALTER TABLE p ORDER BY id, id DESC""");
        source.assertEqual("p");
        assertThat(source.report().path("tables").findValues("partitions")).allMatch(list -> list.isEmpty());

        source.run("ALTER TABLE p COMMENT 'gone' ENGINE BLACKHOLE");
        assertThat(source.session.rows("TABLE p")).isEmpty();
        assertThat(source.api.halted(source.name)).contains("BLACKHOLE");
        source.api.act(source.name, "skip");
    }

    /** Canal leaves out some statements that its own parser does not know, so these are sent for it, as the binlog would have them. */
    private static void alter(String table, String statements) {
        source.run("SET sql_log_bin = 0;" + statements + "; SET sql_log_bin = 1");
        for (String sql : statements.split(";", -1)) {
            Servers.kafka()
                    .sendAll(
                            source.name,
                            Api.JSON
                                    .createObjectNode()
                                    .put("database", source.name)
                                    .put("table", table)
                                    .put("isDdl", true)
                                    .put("sql", sql)
                                    .toString());
        }
        source.sync();
    }

    private static void assertSame(String select, String what) {
        assertThat(source.mirrored(select)).as(what).isEqualTo(source.session.rows(source.own(select)));
    }
}
