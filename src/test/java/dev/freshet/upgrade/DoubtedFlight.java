package dev.freshet.upgrade;

import static dev.freshet.rig.Api.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Tables and columns with warnings, some of them still in the spill. They have sources of their own, which no other part's view reads. */
final class DoubtedFlight implements MidFlight.Part {
    private static final String CASCADING =
            "(id int PRIMARY KEY, parent int, name varchar(9), FOREIGN KEY (parent) REFERENCES names (id) ON DELETE CASCADE)";

    private final MidFlight flight;
    private final Db db;

    DoubtedFlight(MidFlight flight, Db db) {
        this.flight = flight;
        this.db = db;
        List.of("warned", "canal", "mysql", "mysql.shop.big", "mysql.shop.unseen")
                .forEach(flight::createTopic);
    }

    @Override
    public String arguments() {
        return """
                --freshet.sources.warned.format=freshet-json
                --freshet.sources.warned.topics=PREFIX.warned
                --freshet.sources.warned.schemas.shop=warned
                --freshet.sources.canal.format=canal-json
                --freshet.sources.canal.topics=PREFIX.canal
                --freshet.sources.canal.schemas.shop=canal
                --freshet.sources.mysql.format=debezium-json
                --freshet.sources.mysql.topics=PREFIX.mysql,PREFIX.mysql.shop.big,PREFIX.mysql.shop.unseen
                --freshet.sources.mysql.schemas.shop=mysql""";
    }

    @Override
    public void enter(Api api) {
        flight.send(
                "warned",
                json("{op: 'create_table', table: 'shop.early', columns: [{name: 'n', type: 'int'}]}"),
                json("{op: 'create_table', table: 'shop.late', columns: [{name: 'n', type: 'int'}]}"),
                json("{op: 'insert', table: 'shop.early', after: {n: 1}}"),
                json("{op: 'warn', table: 'shop.early', cause: 'The producer lost a day.'}"),
                json("{op: 'warn', txn: 'open', table: 'shop.late', cause: 'The producer lost an hour.'}"));
        flight.send(
                "canal",
                canalDdl("names", "CREATE TABLE names (id int PRIMARY KEY, name varchar(9))"),
                canalDdl("children", "CREATE TABLE children " + CASCADING),
                json("""
                        {database: 'shop', table: 'names', type: 'INSERT', pkNames: ['id'], mysqlType: {id: 'int', name: 'varchar(9)'},
                         data: [{id: '1', name: 'us'}, {id: '2', name: 'US'}]}"""),
                canalDdl("names", "ALTER TABLE names ADD twice int AS (id * 2)"));
        flight.send("mysql", json("""
                {source: {connector: 'mysql', name: 'PREFIX.mysql', db: 'shop', file: 'binlog.000001', pos: 10, ts_ms: 1}, databaseName: 'shop',
                 ddl: 'CREATE TABLE unseen (id int PRIMARY KEY)'}"""));
        flight.send("mysql.shop.big", json("""
                {schema: {type: 'struct', fields: [{type: 'struct', field: 'after', fields: [{type: 'int64', field: 'n'}]}]},
                 payload: {op: 'c', after: {n: -1}, source: {connector: 'mysql', db: 'shop', table: 'big', file: 'binlog.000001', pos: 20, ts_ms: 2}}}"""));
        api.holding("warned", 1);
        Stream.of("canal", "mysql").forEach(api::drained);
        assertThat(db.has("mysql.unseen")).isTrue();
        Map.of(
                        "of_early", "TABLE warned.early",
                        "by_name", "SELECT name, count(*) AS n FROM canal.names GROUP BY name",
                        "of_names", "SELECT id, name FROM canal.names",
                        "of_children", "SELECT id FROM canal.children",
                        "of_big", "TABLE mysql.big")
                .entrySet()
                .stream()
                .sorted(Map.Entry.comparingByKey())
                .forEach(view -> {
                    api.define(view.getKey(), view.getValue(), "{}");
                    api.refreshed(view.getKey(), "{}");
                });

        // The halt keeps the second statement in the spill.
        flight.send(
                "canal",
                canalDdl("names", "ALTER TABLE names NONSENSE"),
                canalDdl("later", "CREATE TABLE later " + CASCADING));
        api.halted("canal");
        api.holding("canal", 2);
    }

    @Override
    public void goOn(Api api) {
        flight.send("warned", json("{op: 'commit', txn: 'open'}"));
        api.act("canal", "skip");
        Stream.of("warned", "canal", "mysql").forEach(api::drained);
        api.define("by_later_name", "SELECT DISTINCT name FROM canal.later", "{allowInexact: true}");

        Map.of(
                        "warned.early", "lost a day",
                        "warned.late", "lost an hour",
                        "canal.children", "cascading",
                        "canal.later", "cascading",
                        "canal.names", "twice",
                        "mysql.big", "BIGINT UNSIGNED",
                        "mysql.unseen", "No row")
                .forEach((table, words) -> assertThat(
                                Connected.table(api.get("sources/" + table.replaceFirst("\\..*", "")), table)
                                        .toString())
                        .contains(words));
        Map.of(
                        "of_early", "lost a day",
                        "by_name", "ignore case",
                        "by_later_name", "ignore case",
                        "of_children", "cascading",
                        "of_big", "BIGINT UNSIGNED")
                .forEach((view, words) -> Wait.asserted(
                        () -> assertThat(api.get("views/" + view).toString()).contains(words)));
        Stream.of("of_early", "by_name", "of_children", "of_big")
                .forEach(view -> Expected.within(api.get("views/" + view), "{state: 'HELD'}"));
        assertThat(api.get("views/of_names").toString()).doesNotContain("ignore case", "twice");
        assertThat(db.rows("TABLE views.of_early")).containsExactly("(1)");
        assertThat(db.rows("TABLE views.of_names")).containsExactly("(1,us)", "(2,US)");
    }

    private static String canalDdl(String table, String sql) {
        return json(
                "{database: 'shop', table: '%s', isDdl: true, type: 'QUERY', es: 1, sql: '%s'}".formatted(table, sql));
    }
}
