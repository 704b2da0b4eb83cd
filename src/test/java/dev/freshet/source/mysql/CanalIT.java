package dev.freshet.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Mysql;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real MySQL, through Canal's own reader. It asks MySQL for a table's columns as it reads, so each step is waited for. */
@Tag("long")
class CanalIT {
    @Test
    void aMixOfWritesAndDdl() {
        try (MysqlSource source = new MysqlSource("").readThroughCanal("")) {
            source.write(RandomStatements.SCHEMA);
            RandomStatements statements = new RandomStatements(4);
            for (int step = 0; step < 150; step++) {
                String next = statements.next();
                // Canal's records tell a replay from the same statement run again only by its second.
                source.run("SET timestamp = " + (1_800_000_000 + step));
                for (String statement : next.startsWith("BEGIN") ? List.of(next) : List.of(next.split(";", -1))) {
                    source.write(statement);
                }
                source.assertEqual(RandomStatements.TABLES);
            }
        }
    }

    @Test
    void rareDdlAndValues() {
        try (MysqlSource source = new MysqlSource("").readThroughCanal("")) {
            source.write(
                    "CREATE TABLE t (id int PRIMARY KEY, b binary(3), v int AS (id + 1)); INSERT INTO t (id, b) VALUES (1, 'a'), (2, '')");
            assertThat(source.mirrored("TABLE shop.t")).containsExactly("1|\\x610000|2", "2|\\x000000|3");
            source.write(
                    "CREATE TABLE IF NOT EXISTS t (other int) PARTITION BY HASH (other); CREATE TABLE k (id int PRIMARY KEY); INSERT INTO k VALUES (1)");
            source.write("ALTER TABLE k DROP INDEX `PRIMARY`; INSERT INTO k VALUES (1)");
            source.write("ALTER TABLE t ADD twice int AS (id * 2); INSERT INTO t (id, b) VALUES (3, 'abc')");
            source.assertEqual("k");
            assertThat(source.warnings("t")).singleElement().asString().contains("The column twice cannot be trusted");

            source.write(
                    "CREATE DATABASE shop_other; CREATE TABLE shop_other.gone (id int); RENAME TABLE k TO shop_other.k");
            assertThat(source.mirrored("TABLE shop_other.k")).containsExactly("1", "1");
            source.write("DROP TABLE shop_other.gone, t");
            assertThat(source.report().path("tables").findValuesAsString("name"))
                    .doesNotContain(source.name + ".t", source.name + ".k", source.name + "_other.gone");

            source.write(
                    "XA START 'a'; INSERT INTO shop_other.k VALUES (9); XA END 'a'; XA PREPARE 'a'; XA ROLLBACK 'a'");
            assertThat(source.warnings("mark")).singleElement().asString().contains("XA transaction was rolled back");
        }
    }

    @Test
    void tableNamesInSmallLetters() {
        try (Mysql folding = new Mysql("--lower-case-table-names=1");
                MysqlSource source = new MysqlSource(folding, "").readThroughCanal("")) {
            source.run(
                    "CREATE TABLE Orders (id int PRIMARY KEY); INSERT INTO Orders VALUES (1); TRUNCATE ORDERS; INSERT INTO orders VALUES (2)");
            assertThat(source.api.halted(source.name)).contains("lower-case-table-names");
            source.read("format: canal-json\ntopics: shop\nlower-case-table-names: true");
            source.api.post("sources/" + source.name, "{action: 'reset', confirm: '" + source.name + "'}");
            source.api.act(source.name, "resume");
            source.sync().assertEqual("orders");
        }
    }
}
