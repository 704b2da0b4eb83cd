package dev.freshet.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.format.Shard;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Shards of one table. Together they hold its rows, each once, whichever way the rows reach them. */
class ShardIT {
    private static final int SHARDS = 3;

    private final Service service = Service.shared();

    @Test
    void theStreamAndACopyPlaceEveryValueAlike() {
        Map<String, List<String>> values = Map.of(
                "bigint", List.of("42", " +042", "-7", "0"),
                "numeric", List.of("42.00", "4.2e1", "-0.0", "0.50", "1e30", "NaN"),
                "text", List.of("42", "42  ", "", "é€😀", "0042", " a"),
                "character(6)", List.of("42", "a b"),
                "uuid", List.of("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}"));
        values.forEach((name, texts) -> Stream.concat(texts.stream(), Stream.of((String) null))
                .forEach(text -> IntStream.range(0, 7)
                        .mapToObj(index -> new Shard("c", 7, index))
                        .forEach(shard -> {
                            ColumnType type = ColumnType.of(name);
                            boolean copied = service.db
                                    .text("SELECT " + shard.condition(Sql.literal(text) + "::" + name, type))
                                    .equals("t");
                            assertThat(shard.owns(text, type))
                                    .as("%s %s", name, text)
                                    .isEqualTo(copied);
                            assertThat(copied && text != null && shard.surelyDisowns(text))
                                    .as("%s %s", name, text)
                                    .isFalse();
                        })));
        // The hash is part of the format. That of 42 begins with 73475cb4.
        assertThat(new Shard("c", 1000, 0x73475cb4 % 1000).owns("42.0", ColumnType.of("numeric")))
                .isTrue();
    }

    @Test
    @Tag("long")
    void throughASlot() {
        rowsMoveBetweenShards(false, true);
    }

    @Tag("long")
    @ParameterizedTest
    @CsvSource({"true, true", "true, false"})
    void rowsMoveBetweenShards(boolean debezium, boolean connected) {
        List<String> tables = List.of("by_key", "by_other", "whole", "bag");
        try (Connected source = new Connected(service, debezium ? Map.of() : null)) {
            source.execute("""
                    CREATE TABLE shop.by_key (id int, c int, big text, PRIMARY KEY (id, c));
                    CREATE TABLE shop.by_other (id int PRIMARY KEY, c int NOT NULL DEFAULT 1, big text);
                    CREATE TABLE shop.whole (id int PRIMARY KEY, c numeric(6,2), big text); ALTER TABLE shop.whole REPLICA IDENTITY FULL;
                    CREATE TABLE shop.bag (id int, c text, big text); ALTER TABLE shop.bag REPLICA IDENTITY FULL""");
            // Without a connection, nothing can fetch a large value that an update leaves out.
            String big = connected
                    ? "CASE WHEN n % 5 = 0 THEN (SELECT string_agg(md5(m::text), '') FROM generate_series(n, n + 300) m) END"
                    : "'small'";
            tables.forEach(table -> source.execute(
                    "INSERT INTO shop.%s SELECT n, n, %s FROM generate_series(1, 30) n".formatted(table, big)));
            source.startConnector(false);
            IntStream.range(0, SHARDS).forEach(index -> start(source, connected, tables, index, SHARDS));
            try {
                whole(source, tables, SHARDS);
                for (String table : tables) {
                    source.execute("""
                            INSERT INTO shop.%1$s SELECT n, n, %2$s FROM generate_series(31, 60) n;
                            UPDATE shop.%1$s SET c = id + 100 WHERE id %% 2 = 0; UPDATE shop.%1$s SET id = id + 100 WHERE id %% 3 = 0;
                            UPDATE shop.%1$s SET big = 'new' WHERE id %% 4 = 1; DELETE FROM shop.%1$s WHERE id %% 7 = 0""".formatted(table, big));
                }
                source.execute(
                        "UPDATE shop.whole SET c = NULL WHERE id < 9; UPDATE shop.bag SET c = NULL WHERE id < 9; DELETE FROM shop.whole WHERE id = 1");
                whole(source, tables, SHARDS);

                IntStream.range(0, 2).forEach(index -> start(source, connected, tables, index, 2));
                if (connected) {
                    whole(source, tables, 2);
                } else {
                    assertThat(service.api.get("sources/" + source.name + "_0").toString())
                            .contains("filled as another shard");
                }
            } finally {
                IntStream.range(0, SHARDS)
                        .mapToObj(index -> source.name + "_" + index)
                        .forEach(name -> {
                            service.api.post("sources/" + name, "{action: 'detach', confirm: '" + name + "'}");
                            service.bean(Sources.class).remove(name);
                        });
            }
        }
    }

    private void start(Connected source, boolean connected, List<String> tables, int index, int count) {
        String name = source.name + "_" + index;
        service.bean(Sources.class).remove(name);
        service.source(
                name,
                source.own("{schemas: {shop: %s}, tables: [%s], %s %s}"
                        .formatted(
                                name,
                                Sql.list(
                                        tables,
                                        table -> "{name: shop.%s, shard: {column: c, count: %d, index: %d}}"
                                                .formatted(table, count, index)),
                                source.debezium == null
                                        ? ""
                                        : "format: debezium-json, topic-pattern: 'shop\\..*', transaction-topic: shop.transaction,",
                                connected
                                        ? "include: '.*', database: {url: '%s', username: %s, password: %s}"
                                                .formatted(
                                                        source.url(),
                                                        source.debezium == null ? "owner" : "reader",
                                                        Connected.PASSWORD)
                                        : "")));
    }

    private void whole(Connected source, List<String> tables, int count) {
        for (String table : tables) {
            List<String> shares = IntStream.range(0, count)
                    .mapToObj(index -> "TABLE %s_%d.%s".formatted(source.name, index, table))
                    .toList();
            Wait.asserted(() -> assertThat(service.db.rows(String.join(" UNION ALL ", shares)))
                    .as(table)
                    .isEqualTo(source.db.rows(source.own("TABLE shop." + table))));
            shares.forEach(share -> assertThat(service.db.rows(share)).isNotEmpty());
        }
        Wait.asserted(() -> IntStream.range(0, count)
                .forEach(index -> assertThat(service.api
                                .get("sources/" + source.name + "_" + index)
                                .path("tables"))
                        .allSatisfy(table -> assertThat(table.path("warnings")).isEmpty())));
    }
}
