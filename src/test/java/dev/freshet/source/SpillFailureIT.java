package dev.freshet.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Proxy;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Ticdc;
import dev.freshet.rig.Wait;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * One transaction moves six rows up by one, in three fragments, and something fails on the way. The table has neither a key
 * nor row keys, so a delete or an insert that is lost or applied twice shows.
 */
class SpillFailureIT {
    private static final List<String> BEFORE = List.of("(1,1)", "(2,2)", "(3,3)", "(4,4)", "(5,5)", "(6,6)");
    private static final List<String> AFTER = List.of("(2,1)", "(3,2)", "(4,3)", "(5,4)", "(6,5)", "(7,6)");
    private static final String STORING = "COPY freshet.spill";

    /** The protocol's CopyDone. What the listener sends next is its commit. */
    private static final String STORED = "c\0\0\0\4";

    private static Db db;
    private static Proxy proxy;
    private static Service service;
    private Feed feed;

    @BeforeAll
    static void startBehindAProxy() {
        db = Servers.newDatabase();
        proxy = new Proxy(db.url());
        service = new Service(db, "--spring.datasource.url=" + proxy.url());
        db.execute("""
                CREATE SEQUENCE public.failures; GRANT ALL ON public.failures TO service;
                CREATE FUNCTION public.fail() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN PERFORM nextval('public.failures'); RAISE EXCEPTION 'the disk is full' USING ERRCODE = '53100'; END $$""");
    }

    @AfterAll
    static void stop() throws IOException {
        service.close();
        proxy.close();
        db.close();
    }

    @BeforeEach
    void fill() {
        feed = new Feed(service, 1, Ticdc.SOURCE);
        IntStream.rangeClosed(1, 6).forEach(id -> feed.send(Ticdc.row("bag", "INSERT", 10, id, id)));
        feed.send(Ticdc.watermark(11));
        assertThat(feed.settled("TABLE shop.bag")).isEqualTo(BEFORE);
    }

    @AfterEach
    void close() {
        feed.close();
    }

    @Test
    void storingAFragmentFailsAfterAnEarlierOnesCursorWasStored() {
        stored(1);
        failing("TRIGGER fault BEFORE INSERT ON freshet.spill", () -> send(2), 4);
        finish(3);
    }

    @Test
    void theCommitFails() {
        stored(1);
        failing("CONSTRAINT TRIGGER fault AFTER INSERT ON freshet.spill INITIALLY DEFERRED", () -> send(2), 4);
        finish(3);
    }

    @Test
    void theCommitSucceedsAndItsAnswerIsLost() {
        stored(1);
        proxy.arm(STORED, "", Proxy.Fault.LOSE_ANSWER);
        send(2);
        proxy.awaitSprung();
        finish(3);
    }

    @Test
    void aFragmentIsWrittenInPart() {
        stored(1);
        proxy.arm(STORING, "\t" + feed.name + "\t", Proxy.Fault.CUT_SHORT);
        send(2);
        proxy.awaitSprung();
        finish(3);
    }

    @Test
    void theRollbackFailsToo() {
        stored(1);
        // The attempt's transaction stays open on the server, and the service can neither commit it nor roll it back.
        proxy.arm(STORED, "", Proxy.Fault.STRAND);
        send(2);
        proxy.awaitSprung();
        send(3);
        feed.send(Ticdc.watermark(21));
        Wait.until(
                "the next attempt waits for the one in doubt",
                () -> db.number("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0);
        assertThat(db.number("SELECT count(*) FROM freshet.spill")).isEqualTo(4);
        assertThat(feed.rows("TABLE shop.bag")).isEqualTo(BEFORE);
        proxy.letGo();
        assertThat(feed.settled("TABLE shop.bag")).isEqualTo(AFTER);
    }

    @Test
    void theFailedAttemptIsTheOneThatBeganTheSpill() {
        failing("TRIGGER fault BEFORE INSERT ON freshet.spill", () -> send(1), 0);
        finish(2, 3);
    }

    @Test
    void publishingFailsOnDdlThatSharesTheCommit() {
        feed.send(Ticdc.ddl("bag", 20, "ALTER TABLE bag ADD COLUMN w INT DEFAULT 9"));
        IntStream.of(1, 2, 3).forEach(this::send);
        feed.api.holding(feed.name, 13);
        failing("TRIGGER fault BEFORE UPDATE ON freshet.mirror", () -> feed.send(Ticdc.watermark(21)), 13);
        assertThat(feed.settled("SELECT id, v FROM shop.bag WHERE w = 9")).isEqualTo(AFTER);
    }

    @Test
    void cleaningUpFailsAndTheStreamGoesIdle() {
        IntStream.of(1, 2, 3).forEach(this::stored);
        failing("TRIGGER fault BEFORE DELETE ON freshet.spill", () -> feed.send(Ticdc.watermark(21)), 12);
        assertThat(feed.settled("TABLE shop.bag")).isEqualTo(AFTER);
    }

    /** Lets at least two attempts fail, checks that they changed nothing, and ends the fault. */
    private void failing(String trigger, Runnable cause, int held) {
        long before = db.number("SELECT nextval('public.failures')");
        db.execute("CREATE " + trigger + " FOR EACH ROW EXECUTE FUNCTION public.fail()");
        cause.run();
        Wait.until("two attempts have failed", () -> db.number("SELECT last_value FROM public.failures") >= before + 2);
        long spilled = db.number("SELECT count(*) FROM freshet.spill");
        List<String> rows = feed.rows("TABLE shop.bag");
        db.execute("DROP TRIGGER fault ON " + trigger.replaceFirst(".* ON (\\S+).*", "$1"));
        assertThat(spilled).isEqualTo(held);
        assertThat(rows).isEqualTo(BEFORE);
    }

    private void send(int fragment) {
        feed.send(IntStream.of(2 * fragment - 1, 2 * fragment)
                .boxed()
                .flatMap(id ->
                        Stream.of(Ticdc.row("bag", "INSERT", 20, id + 1, id), Ticdc.row("bag", "DELETE", 20, id, id)))
                .toArray(String[]::new));
    }

    private void stored(int fragment) {
        send(fragment);
        feed.api.holding(feed.name, 4L * fragment);
    }

    private void finish(int... fragments) {
        IntStream.of(fragments).forEach(this::stored);
        feed.send(Ticdc.watermark(21));
        assertThat(feed.settled("TABLE shop.bag")).isEqualTo(AFTER);
    }
}
