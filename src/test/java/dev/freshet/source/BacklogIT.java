package dev.freshet.source;

import static dev.freshet.rig.Api.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Feed;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Backlogs that cost more than their size suggests. */
class BacklogIT {
    @Test
    void manyTruncatesAndManyNewTablesHoldFewLocks() {
        try (Feed feed = Feed.of("freshet-json")) {
            feed.api.act(feed.name, "pause");
            List<String> records = new ArrayList<>();
            IntStream.range(0, 10).forEach(table -> records.add(create("t" + table)));
            for (int round = 0; round < 60; round++) {
                records.add(json("{op: 'truncate_table', table: 'shop.t0'}"));
                for (int table = 0; table < 10; table++) {
                    records.add(json("{op: 'insert', table: 'shop.t%d', after: {n: %d}}".formatted(table, round)));
                }
            }
            for (int round = 0; round < 400; round++) {
                records.addAll(List.of(create("passing"), json("{op: 'drop_table', table: 'shop.passing'}")));
            }
            feed.send(records.toArray(String[]::new));
            // A deferred trigger runs at the commit, when a publisher holds the most.
            feed.service.db.execute("""
                    CREATE TABLE public.locks_held (n bigint); GRANT ALL ON public.locks_held TO service;
                    CREATE FUNCTION public.note_locks() RETURNS trigger LANGUAGE plpgsql AS
                        'BEGIN INSERT INTO public.locks_held SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid(); RETURN NULL; END';
                    CREATE CONSTRAINT TRIGGER note_locks AFTER DELETE ON freshet.spill INITIALLY DEFERRED
                        FOR EACH ROW WHEN (OLD.kafka_offset % 100 = 0) EXECUTE FUNCTION public.note_locks()""");
            try {
                feed.api.act(feed.name, "resume");
                assertThat(feed.settled("SELECT (SELECT count(*) FROM shop.t0), count(*) FROM shop.t9"))
                        .containsExactly("(1,60)");
                assertThat(feed.service.db.number("SELECT max(n) FROM public.locks_held"))
                        .isBetween(100L, 2_000L);
            } finally {
                feed.service.db.execute("DROP FUNCTION public.note_locks CASCADE; DROP TABLE public.locks_held");
            }
        }
    }

    private static String create(String table) {
        return json("{op: 'create_table', table: 'shop." + table
                + "', columns: [{name: 'n', type: 'int'}, {name: 's', type: 'text'}]}");
    }
}
