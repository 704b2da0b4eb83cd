package dev.freshet.refresh;

import static dev.freshet.rig.Api.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/** Holds one thing stuck at a time, and shows that all that does not depend on it keeps moving. */
class IsolationIT {
    private static final String STRICT = "{method: 'INCREMENTAL'}";
    private static Service service;

    private Feed feed;
    private Feed other;
    private Api api;
    private Db holder;
    private int rows;

    @BeforeAll
    static void start() {
        service = new Service(
                Servers.newDatabase(),
                "--freshet.refresh.threads=2",
                "--spring.datasource.hikari.maximum-pool-size=12");
    }

    @AfterAll
    static void stop() {
        service.close();
        service.db.close();
    }

    @BeforeEach
    void open() {
        feed = new Feed(service, 1, "format: freshet-json");
        other = new Feed(service, 1, "format: freshet-json");
        api = feed.api;
        holder = service.db.another();
        feed.send(table("t"), table("bystander"), row("t", 0));
        other.send(table("bystander"));
        Stream.of(feed, other).forEach(each -> api.drained(each.name));
        api.define("x", feed.own("SELECT id, v FROM shop.t"), STRICT);
        api.define("same_source", feed.own("SELECT count(*) FROM shop.bystander"), STRICT);
        api.define("other_source", other.own("SELECT count(*) FROM shop.bystander"), STRICT);
        api.refreshed("x", "{}");
    }

    @AfterEach
    void close() {
        holder.close();
        feed.close();
        other.close();
    }

    @Test
    void anOldSnapshotWhileIndexesAreBuilt() {
        feed.send(table("large"));
        api.drained(feed.name);
        service.db.execute(feed.own("INSERT INTO shop.large SELECT n, n FROM generate_series(1, 150000) n"));
        api.act(feed.name, "acknowledge");
        holder.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM pg_class");

        api.define("joined", feed.own("SELECT t.id FROM shop.t JOIN shop.large l ON l.v = t.id"), STRICT);
        for (int n = 0; n < 4; n++) {
            api.define(
                    "looking_up" + n,
                    feed.own(
                            "SELECT (SELECT count(*) FROM shop.large l WHERE l.v = t.id AND l.id >= t.id) FROM shop.t"),
                    STRICT);
        }
        Wait.asserted(() -> Expected.within(api.get("refreshes/looking_up3"), "{tasks: [{waitingFor: '~an index'}]}"));
        feed.send(row("t", 1));
        shows("joined", "(1)");
        movesOn(feed, other);
        Wait.until(
                "the logs are trimmed",
                () -> !service.db
                        .column("SELECT 1 FROM freshet.change_log_trim WHERE trimmed > 0")
                        .isEmpty());
        long waiting = api.get("refreshes/looking_up3").at("/tasks/0/id").asLong();
        Expected.within(
                api.call("DELETE", "refreshes/looking_up3/" + waiting, null).ok(), "{status: 'CANCELED'}");

        feed.send(json("{op: 'add_column', table: 'shop.large', column: {name: 'w', type: 'int'}}"));
        movesOn(feed, other);
        holder.execute("COMMIT");
        shows("looking_up0", "(0)", "(1)");
    }

    @Test
    void aReaderOfAViewThatIsDropped() {
        holder.execute("BEGIN; TABLE views.x");
        CompletableFuture<Api.Answer> drop = later(() -> api.call("DELETE", "views/x", null));
        awaitLockRequest();
        movesOn(feed, other);
        api.define("meanwhile", feed.own("TABLE shop.t"), STRICT);
        assertThat(drop).isNotDone();
        holder.execute("COMMIT");
        drop.join().ok();
    }

    @Test
    void aReaderOfViewsWhoseColumnsChange() {
        api.define("y", feed.own("SELECT id, v FROM shop.t"), STRICT);
        api.refreshed("y", "{}");
        holder.execute("BEGIN; TABLE views.x; TABLE views.y");
        Stream.of("x", "y").forEach(view -> api.define(view, feed.own("SELECT id FROM shop.t"), STRICT));
        Wait.asserted(() ->
                Expected.within(api.get("refreshes/y").at("/tasks/0"), "{waitingFor: '~older than the new table'}"));
        movesOn(feed, other);
        holder.execute("COMMIT");
        shows("y", "(0)");
    }

    @Test
    void aReaderOfAMirrorWhoseColumnsChange() {
        holder.execute(feed.own("BEGIN; TABLE shop.t"));
        api.act(feed.name, "pause");
        feed.send(row("t", 1));
        feed.send(IntStream.range(2, 2_000)
                .mapToObj(id -> row("t", id).replace("{\"op", "{\"txn\":\"a\",\"op"))
                .toArray(String[]::new));
        feed.send(
                json("{op: 'add_column', txn: 'a', table: 'shop.t', column: {name: 'w', type: 'int'}}"),
                json("{op: 'commit', txn: 'a'}"));
        api.act(feed.name, "resume");
        Wait.asserted(() ->
                Expected.within(api.get("sources/" + feed.name), feed.own("{waitingFor: '~the readers of shop.t'}")));
        shows("x", "(0,0)", "(1,1)");

        String size = feed.own("SELECT pg_relation_size('shop.t')");
        long before = service.db.number(size);
        for (int tries = 0; tries < 3; tries++) {
            awaitLockRequest();
            Wait.until("it gives way", () -> service.db.number("SELECT count(*) FROM pg_locks WHERE NOT granted") == 0);
        }
        movesOn(other);
        assertThat(service.db.number(size)).isEqualTo(before);
        holder.execute("COMMIT");
        assertThat(feed.settled("SELECT count(*), count(w) FROM shop.t")).containsExactly("(2000,0)");
    }

    @Test
    void aViewWithManyReadersAndManyRequestsThatWaitForIt() {
        IntStream.range(0, 4).forEach(n -> api.define("reader" + n, "SELECT count(*) FROM views.x", STRICT));
        api.refreshed("reader3", "{}");
        holder.execute("BEGIN; LOCK TABLE views.x IN SHARE MODE");
        feed.send(row("t", 1));
        awaitLockRequest();
        IntStream.range(0, 4).forEach(n -> api.post("refreshes/reader" + n, "{}"));
        List<CompletableFuture<Api.Answer>> requests = IntStream.range(0, 20)
                .mapToObj(n -> later(() -> api.tryToDefine("late" + n, "TABLE views.x", "{build: 'DEFERRED'}")))
                .toList();
        Wait.until("they wait", () -> service.db.number("SELECT count(*) FROM pg_locks WHERE NOT granted") > 2);
        movesOn(feed, other);
        movesOn(feed, other);
        // A few get through whenever the blocked task gives up its locks and tries again.
        assertThat(requests).filteredOn(request -> !request.isDone()).hasSizeGreaterThan(5);
        holder.execute("COMMIT");
        requests.forEach(request -> request.join().ok());
        shows("reader0", "(2)");
    }

    /** There are more builds than workers, even with the spare one. Half are automatic, and half are asked for. */
    @Test
    void slowBuildsOnAllWorkers() {
        List<String> slow = List.of("slow0", "slow1", "slow2", "slow3");
        String query = feed.own("SELECT id FROM shop.t");
        slow.forEach(view -> api.define(view, query, "{trigger: 'MANUAL', build: 'DEFERRED'}"));
        holder.execute("BEGIN; LOCK TABLE views." + String.join(", views.", slow) + " IN SHARE MODE");
        slow.subList(0, 2).forEach(view -> api.define(view, query, "{}"));
        slow.subList(2, 4).forEach(view -> api.post("refreshes/" + view, "{}"));
        Wait.until(
                "every worker is in a build",
                () -> service.db.number("SELECT count(*) FROM pg_locks WHERE NOT granted") == 3);
        movesOn(feed, other);
        api.refreshed("x", "{}");
        holder.execute("COMMIT");
        for (String view : slow) {
            shows(view, "(0)");
            Wait.asserted(() -> Expected.within(api.get("refreshes/" + view), "{tasks: [{status: 'SUCCESS'}]}"));
        }
    }

    /** No task can be claimed until all are queued, the one of the other table last. After a failure, a view's task is a stored one, which the test can hold back. */
    @Test
    void manyViewsOfOneBusyTable() {
        int many = 20;
        IntStream.range(0, many).forEach(n -> api.define("busy" + n, feed.own("SELECT id FROM shop.t"), STRICT));
        awaitOpenTasks(0, "(SELECT bool_and(meaning IS NOT NULL) FROM freshet.baseline)");
        long before = service.db.number("SELECT max(id) FROM freshet.task");
        service.db.execute("UPDATE freshet.view_schedule SET failures = 1");
        holder.execute("BEGIN; LOCK TABLE freshet.task_progress IN SHARE MODE");
        feed.send(row("t", 1));
        awaitOpenTasks(many + 1, "true");
        feed.send(row("bystander", 1));
        awaitOpenTasks(many + 2, "true");
        holder.execute("COMMIT");
        awaitOpenTasks(0, "true");
        assertThat(service.db.column(
                        "SELECT name FROM freshet.task t JOIN freshet.view_definition v ON v.id = t.view_id WHERE t.id > "
                                + before + " ORDER BY started_at LIMIT 2"))
                .contains("same_source");
    }

    @Test
    void aRecomputedViewRestsBetweenRoundsUnlessItIsAsked() {
        api.define(
                "counted",
                feed.own(
                        "WITH RECURSIVE r (n) AS (SELECT max(id) FROM shop.t UNION ALL SELECT n - 1 FROM r WHERE n > 0) TABLE r"),
                "{}");
        shows("counted", "(0)");
        holder.execute("BEGIN; LOCK TABLE views.counted IN SHARE MODE");
        feed.send(row("t", 1));
        awaitLockRequest();
        Wait.until(
                "the round has taken a while",
                () -> service.db.number(
                                "SELECT count(*) FROM pg_locks WHERE waitstart < clock_timestamp() - interval '500 ms'")
                        > 0);
        holder.execute("COMMIT");
        Wait.asserted(() -> assertThat(service.db.rows("""
                SELECT name, retry_at >= (SELECT max(finished_at) FROM freshet.task WHERE view_id = v.id) + interval '1900 ms'
                FROM freshet.view_schedule JOIN freshet.view_definition v ON v.id = view_id WHERE retry_at IS NOT NULL""")).containsExactly("(counted,t)"));
        assertThat(api.get("views/counted").path("retryAt").isString())
                .as("a rest is no failure")
                .isFalse();

        service.db.execute("UPDATE freshet.view_schedule SET retry_at = retry_at + interval '1 day'");
        feed.send(row("t", 2));
        shows("x", "(0,0)", "(1,1)", "(2,2)");
        movesOn(feed);
        shows("counted", "(0)", "(1)");
        api.refreshed("counted", "{}");
        shows("counted", "(0)", "(1)", "(2)");
    }

    @Test
    void aSourceThatIsStuck() {
        holder.execute(feed.own("BEGIN; LOCK TABLE shop.t IN SHARE MODE"));
        feed.send(row("t", 1));
        // The listener gives way, and the publisher waits.
        Wait.until("the row is in the spill", () -> service.db.number("SELECT count(*) FROM freshet.spill") == 1);
        awaitLockRequest();
        CompletableFuture<Api.Answer> define = later(() -> api.tryToDefine("waits", feed.own("TABLE shop.t"), "{}"));
        CompletableFuture<Api.Answer> pause =
                later(() -> api.call("POST", "sources/" + feed.name, "{action: 'acknowledge'}"));
        movesOn(other);
        api.define("meanwhile", other.own("TABLE shop.bystander"), STRICT);
        api.refreshed("x", "{}");
        assertThat(define).isNotDone();
        holder.execute("COMMIT");
        Stream.of(define, pause).forEach(request -> request.join().ok());
        shows("x", "(0,0)", "(1,1)");
    }

    @Test
    void aPublicationOfAllTables() {
        api.define("grouped", feed.own("SELECT v, count(*) FROM shop.t GROUP BY v"), STRICT);
        api.refreshed("grouped", "{}");
        service.db.execute(
                "CREATE TABLE public.theirs (n int); ALTER TABLE public.theirs OWNER TO service; CREATE PUBLICATION everything FOR ALL TABLES");
        try {
            feed.send(
                    json("{op: 'delete', table: 'shop.t', before: {id: 0}}"),
                    row("t", 1),
                    json("{op: 'create_table', txn: 'a', table: 'shop.bag', columns: [{name: 'n', type: 'int'}]}"),
                    json("{op: 'insert', txn: 'a', table: 'shop.bag', after: {n: 1}}"),
                    json("{op: 'truncate_table', txn: 'a', table: 'shop.bag'}"),
                    json("{op: 'commit', txn: 'a'}"));
            shows("grouped", "(1,1)");
            api.define("later", feed.own("SELECT count(*) FROM shop.bag"), STRICT);
            api.refreshed("later", "{}");
            movesOn(feed, other);
            assertThat(api.get("refreshes/grouped").toString()).doesNotContain("FAILED");
            assertThat(service.db.text("SELECT relreplident FROM pg_class WHERE relname = 'theirs'"))
                    .isEqualTo("d");
        } finally {
            service.db.execute("DROP PUBLICATION everything");
        }
    }

    /** A row reaches the view of each of these sources' other table. */
    private void movesOn(Feed... feeds) {
        rows++;
        for (Feed each : feeds) {
            each.send(row("bystander", rows));
            Wait.asserted(
                    () -> assertThat(each.rows("SELECT id FROM shop.bystander")).contains("(" + rows + ")"));
            shows(
                    each.equals(feed) ? "same_source" : "other_source",
                    each.rows("SELECT count(*) FROM shop.bystander").get(0));
        }
        api.get("views");
    }

    private void shows(String view, String... expected) {
        Wait.asserted(() -> assertThat(service.db.rows("TABLE views." + view)).containsExactly(expected));
    }

    private void awaitOpenTasks(int count, String condition) {
        Wait.asserted(() -> assertThat(service.db.rows(
                        "SELECT count(*), " + condition + " FROM freshet.task WHERE finished_at IS NULL"))
                .containsExactly("(" + count + ",t)"));
    }

    private void awaitLockRequest() {
        Wait.until(
                "somebody asks for a lock",
                () -> service.db.number("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0);
    }

    private static <T> CompletableFuture<T> later(Supplier<T> request) {
        return CompletableFuture.supplyAsync(request, new SimpleAsyncTaskExecutor());
    }

    private static String table(String name) {
        return json("{op: 'create_table', table: 'shop." + name
                + "', key: ['id'], columns: [{name: 'id', type: 'int'}, {name: 'v', type: 'int'}]}");
    }

    private static String row(String table, int id) {
        return json("{op: 'insert', table: 'shop.%s', after: {id: %d, v: %2$d}}".formatted(table, id));
    }
}
