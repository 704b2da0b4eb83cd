package dev.freshet.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Connect;
import dev.freshet.scenario.Expected;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** MySQL's foreign keys change rows with no events. {@code -Dseed} and {@code -Dsteps} set the writes. */
class CascadesIT {
    private static final String SCHEMA = """
            CREATE TABLE teams (id int PRIMARY KEY, code int UNIQUE);
            CREATE TABLE people (id int PRIMARY KEY, team int, boss int,
                FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE ON UPDATE CASCADE,
                FOREIGN KEY (boss) REFERENCES people (id) ON DELETE CASCADE);
            CREATE TABLE desks (team int, n int, PRIMARY KEY (team, n), CONSTRAINT of_team FOREIGN KEY (Team) REFERENCES teams (ID) ON DELETE CASCADE ON UPDATE CASCADE);
            CREATE TABLE lamps (team int, n int, code int, FOREIGN KEY (team, n) REFERENCES desks (team, n) ON DELETE SET NULL ON UPDATE CASCADE);
            ALTER TABLE lamps ADD FOREIGN KEY (code) REFERENCES teams (code) ON DELETE SET NULL ON UPDATE SET NULL;
            INSERT INTO teams VALUES (1, 1); INSERT INTO people VALUES (1, 1, NULL); INSERT INTO desks VALUES (1, 1); INSERT INTO lamps VALUES (1, 1, 1)""";
    private static final List<String> WRITES = List.of(
            "INSERT IGNORE INTO teams VALUES (?, ?), (?, ?), (?, ?)",
            "INSERT IGNORE INTO people SELECT id + 10 * ?, id, (SELECT max(id) FROM people p WHERE p.id % 3 = ? % 3) FROM teams",
            "INSERT IGNORE INTO desks SELECT id, ? % 2 FROM teams",
            "INSERT INTO lamps SELECT team, n, (SELECT min(code) FROM teams WHERE code > ?) FROM desks",
            "DELETE FROM teams WHERE id IN (?, ?)",
            "DELETE FROM people WHERE id % 10 = ?",
            "DELETE FROM desks WHERE team = ?",
            "UPDATE teams SET id = ? + 20 WHERE id = ? AND (SELECT max(id) FROM (TABLE teams) t) < 20",
            "UPDATE teams SET id = id + 1 WHERE id > ? ORDER BY id DESC",
            "UPDATE IGNORE teams SET code = ? WHERE id = ?");

    private final Random random = new Random(Long.getLong("seed", 1));

    @Test
    void throughDebeziumTheMirrorsFollowThem() {
        try (MysqlSource source = new MysqlSource(SCHEMA)
                .capture(Connect.ROUTED_DDL)
                .read(MysqlSource.COUNTED)
                .awaitMark(0)
                .sync()) {
            source.define("lit", "SELECT team, count(*) AS n, count(code) AS coded FROM shop.lamps GROUP BY team", "");
            for (int step = 1; step <= Integer.getInteger("steps", 200); step++) {
                source.run(Pattern.compile("\\?")
                        .matcher(WRITES.get(random.nextInt(random.nextBoolean() ? 4 : WRITES.size())))
                        .replaceAll(any -> String.valueOf(random.nextInt(8))));
                if (step % 25 == 0) {
                    source.sync().assertEqual("teams", "people", "desks", "lamps");
                    source.assertRefreshed("lit", "{}");
                }
            }

            // The server renames the keys that it has named.
            source.write("""
                    RENAME TABLE teams TO squads, people TO staff; ALTER TABLE squads RENAME COLUMN id TO number;
                    ALTER TABLE staff DROP FOREIGN KEY staff_ibfk_1; DELETE FROM squads ORDER BY number LIMIT 3""");
            source.assertEqual("squads", "staff", "desks", "lamps");
            assertThat(Stream.of("staff", "desks", "lamps").map(source::warnings))
                    .allMatch(List::isEmpty);
        }
    }

    @Test
    void whereTheyCannotBeRepeatedTheViewsAreHeld() {
        try (MysqlSource source = new MysqlSource("").readThroughCanal("exclude: shop.left_out")) {
            source.write("""
                    CREATE TABLE parent (id int PRIMARY KEY, name varchar(9) UNIQUE); CREATE TABLE left_out (id int PRIMARY KEY);
                    CREATE TABLE by_id (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);
                    CREATE TABLE by_name (id int PRIMARY KEY, name varchar(9), FOREIGN KEY (name) REFERENCES parent (name) ON DELETE CASCADE);
                    CREATE TABLE orphan (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES left_out (id) ON DELETE CASCADE);
                    INSERT INTO parent VALUES (1, 'us'), (2, 'de'); INSERT INTO by_id VALUES (1), (2); INSERT INTO by_name VALUES (1, 'US')""");
            for (String table : List.of("by_id", "by_name")) {
                source.define(table, "SELECT id FROM shop." + table, "");
                source.assertRefreshed(table, "{}");
            }
            Expected.within(
                    source.api
                            .tryToDefine("v", source.own("TABLE shop.orphan"), "{}")
                            .json(),
                    "{code: 'INEXACT', message: '~left_out'}");

            source.write("DELETE FROM parent WHERE id = 1");

            source.assertRefreshed("by_id", "{}");
            Expected.within(
                    source.api.get("views/" + source.name + "by_name"),
                    "{state: 'HELD', heldBy: [{code: 'CASCADE_UNKNOWN'}]}");
        }
    }
}
