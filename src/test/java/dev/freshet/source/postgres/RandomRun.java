package dev.freshet.source.postgres;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Refreshed;
import dev.freshet.rig.Service;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** Eight random tables and the table of {@link RandomSettings}, their writes and DDL, and strict views on them. */
final class RandomRun {
    static final String VIEW = "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}";

    final List<RandomTable> tables;

    private final Service service;
    private final Db source;
    private final String schema;
    private final Random random;
    private final Supplier<String> beforeWrites;
    private final List<String> history = new ArrayList<>();
    private final Map<String, String> queries = new LinkedHashMap<>();

    /** Each transaction that writes rows begins with what {@code beforeWrites} gives. */
    RandomRun(Service service, Db source, String schema, Random random, Supplier<String> beforeWrites) {
        this.service = service;
        this.source = source;
        this.schema = schema;
        this.random = random;
        this.beforeWrites = beforeWrites;
        source.execute(own(RandomTable.TYPES));
        tables = IntStream.range(0, 8)
                .mapToObj(at -> new RandomTable("shop.t" + at, random))
                .toList();
        tables.forEach(table -> run(table.create()));
        write(5);
    }

    void write(int times) {
        for (int left = times; left > 0; left--) {
            run(beforeWrites.get() + RandomSettings.write(random));
            for (RandomTable table : tables) {
                run(beforeWrites.get() + "DO $do$ BEGIN " + table.write()
                        + "; EXCEPTION WHEN unique_violation THEN NULL; END $do$");
            }
        }
    }

    /** DDL on about half of the tables, between writes. Returns those tables. */
    List<RandomTable> alter(Runnable beforeChangeOfType) {
        List<RandomTable> altered = new ArrayList<>();
        write(3);
        for (RandomTable table : tables) {
            if (random.nextInt(2) == 0) {
                String ddl = random.nextBoolean() ? table.alter() : beforeWrites.get() + table.undone();
                if (ddl.contains(" TYPE ")) {
                    beforeChangeOfType.run();
                }
                run(ddl);
                altered.add(table);
            }
        }
        write(3);
        return altered;
    }

    /** A view of each table's ids, and one for each of these probes. */
    void define(List<RandomSettings.Probe> probes) {
        tables.forEach(table -> define(
                "v" + queries.size(), "SELECT id % 4 AS rest, count(*), sum(id) FROM " + table.name + " GROUP BY 1"));
        probes.forEach(probe -> define("v" + queries.size(), probe.query()));
    }

    void define(String view, String query) {
        service.api.define(view, own(query), VIEW);
        queries.put(view, query);
    }

    /** Whether PostgreSQL still runs the view's query, after the DDL so far. */
    boolean isValid(String view) {
        try {
            source.execute("EXPLAIN " + own(queries.get(view)));
            return true;
        } catch (IllegalStateException refused) {
            return false;
        }
    }

    /** Refreshes each view, and compares it with its query. Only one on these tables may meet a barrier. */
    void compare(List<String> mayHaveBarriers) {
        service.db.execute("SET TimeZone = '" + source.text("SHOW TimeZone") + "'");
        queries.forEach((view, query) -> {
            Supplier<String> story = () -> query + " after\n" + history(List.of(query));
            JsonNode task = mayHaveBarriers.stream().anyMatch(query::contains)
                    ? Refreshed.pastBarriers(service.api, view).task()
                    : service.api.refresh(view, "{}");
            assertThat(Api.result(task)).as(() -> task + " for " + story.get()).startsWith("SUCCESS");
            assertThat(brief(service.db.rows("TABLE views." + view)))
                    .as(story)
                    .isEqualTo(brief(source.rows(own(query))));
        });
    }

    /** The statements so far on the tables that these texts name. */
    String history(List<String> texts) {
        List<String> named = tables.stream()
                .map(table -> table.name)
                .filter(name -> texts.stream().anyMatch(text -> text.contains(name)))
                .toList();
        return history.stream()
                .filter(statement -> named.stream().anyMatch(statement::contains))
                .collect(joining(";\n"));
    }

    /** With a hash for the end of each long row. */
    static List<String> brief(List<String> rows) {
        return rows.stream()
                .map(row -> row.length() > 300 ? row.substring(0, 200) + row.hashCode() : row)
                .toList();
    }

    private void run(String statement) {
        history.add(statement);
        source.execute(own(statement));
    }

    private String own(String text) {
        return text.replaceAll("\\bshop\\b", schema);
    }
}
