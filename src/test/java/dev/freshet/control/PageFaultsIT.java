package dev.freshet.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.DebeziumRecords;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import dev.freshet.source.Sources;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The page is not green when something is wrong, and tells what came of each action. */
class PageFaultsIT extends PageRig {
    @Test
    void anAnswerThatIsCutOffGivesANoticeAndThePageRecovers() {
        signIn("");
        browser.sees("All is well");
        browser.run(
                "window.whole = fetch; window.fetch = async (...all) => new Response((await (await whole(...all)).text()).slice(0, 7))");
        browser.sees("answer was cut off", "What stands below is from");
        assertThat(browser.text()).doesNotContain("All is well");
        build("later", TOTALS, "{}");
        browser.run("window.fetch = window.whole");
        browser.sees("All is well", "later");
    }

    @Test
    @Tag("long")
    void kafkaIsNamedWhenItIsAway() {
        build("v", TOTALS, "{}");
        Programs.require(Servers.broker().isPresent(), "the embedded broker");
        signIn("");
        browser.sees("All is well");
        Servers.broker().orElseThrow().stop();
        try {
            browser.sees(
                    "To look at: 1 source and 1 view", "The source store has met an error", "Kafka does not answer");
            assertThat(browser.texts("td:last-child"))
                    .as("the rows that have the error")
                    .filteredOn(text -> text.contains("Kafka"))
                    .hasSize(1);
            assertThat(browser.text()).doesNotContain("The service does not answer");
        } finally {
            Servers.broker().orElseThrow().start();
        }
        browser.sees("All is well");
    }

    @Test
    void theViewsOfABlockedOrHaltedSourceAreOldAndOnlyTheRecordThatWasSeenIsSkipped() throws IOException {
        build("v", TOTALS, "{}");
        signIn("views/v");
        browser.sees("It has taken every change");
        try (Db holder = service.db.another()) {
            holder.execute("BEGIN; LOCK TABLE shop.orders IN SHARE MODE");
            send(order(3, "2026-02-11", "1"));
            browser.sees("they are behind the source", "The source store has published nothing for");
        }
        browser.sees("All is well");
        send("first " + MARKUP, "second");
        browser.sees("they are behind the source", "The source store is halted");

        browser.open("sources/store");
        browser.sees("first " + MARKUP);
        browser.press("Skip the record");
        api.act("store", "skip");
        api.awaitSource(
                "store", report -> report.path("haltingRecord").asString("").equals("second"));
        browser.press("Yes, skip the record");
        browser.sees("Nothing was skipped", "second");
        Expected.within(api.get("sources/store"), "{state: 'HALTED', deadLetters: 1}");
        browser.press("Skip the record");
        browser.press("Yes, skip the record");
        browser.seesNo("The halting record");
        browser.sees("Dead letters", "2 skipped records");
        assertThat(browser.texts("section:last-of-type details pre, section:last-of-type details"))
                .hasSize(4);
        browser.screenshots("dead-letters");
        browser.press("Acknowledge");
        browser.press("Yes, acknowledge");
        browser.sees("All is well", "(mended)");

        browser.press("Reset");
        browser.sees(
                "empties its 1 mirror", "unpublished events and all dead letters", "whatever Kafka no longer holds");
        browser.press("Go back");
    }

    @Test
    @Tag("long")
    void aSkippedRowThatIsSentAgainMendedIsApplied() {
        try (Feed feed = debeziumFeed()) {
            String mended = DebeziumRecords.row("t", "c", null, List.of(1, 77), 7, 100, 1);
            feed.kafka.sendAll(
                    feed.name + ".transaction",
                    DebeziumRecords.begin(7),
                    feed.own(DebeziumRecords.end(7, 110, Map.of("t", 1L), 0)));
            feed.send(mended.replace("77", "\"many\""));
            signIn("sources/" + feed.name);
            browser.press("Skip the record");
            browser.press("Yes, skip the record");
            api.awaitSource(feed.name, report -> report.path("published").isString());
            feed.send(mended);
            Wait.asserted(() -> assertThat(feed.rows("TABLE shop.t")).containsExactly("(1,77)"));
            browser.sees("0 events", "1 skipped records");
        }
    }

    @Test
    void aTransactionThatLacksAnEventIsReleasedAndItsSourceWarnsUntilThatIsAcknowledged() {
        try (Feed feed = debeziumFeed()) {
            feed.kafka.sendAll(
                    feed.name + ".transaction",
                    DebeziumRecords.begin(7),
                    feed.own(DebeziumRecords.end(7, 110, Map.of("t", 2L), 0)));
            feed.send(DebeziumRecords.row("t", "c", null, List.of(2, 77), 7, 101, 2));
            signIn("sources/" + feed.name);
            browser.sees("It is waiting for");
            browser.press("Release");
            browser.sees("Do so only if Kafka no longer has them");
            assertThat(feed.rows("TABLE shop.t")).isEmpty();

            browser.press("Yes, release");
            browser.sees("The transaction is released", "its tables may be wrong");
            Wait.asserted(() -> assertThat(feed.rows("TABLE shop.t")).containsExactly("(2,77)"));
            browser.press("Acknowledge");
            browser.press("Yes, acknowledge");
            browser.seesNo("its tables may be wrong");
        }
    }

    private static Feed debeziumFeed() {
        return new Feed(
                service,
                1,
                "format: debezium-json, transaction-topic: shop.transaction, tables: [{name: shop.t, key: [id], columns: [{name: id, type: int}, {name: v, type: int}]}]");
    }

    @Test
    void anUnbuiltViewAndAFailedAuditAreMarkedAndFound() {
        build("well", TOTALS, "{}");
        build("tampered", TOTALS, "{}");
        api.define("empty", TOTALS, "{trigger: 'MANUAL', build: 'DEFERRED'}");
        service.db.execute("UPDATE views.tampered SET sum = 999 WHERE sum = 5");
        api.post("audits/tampered", "{}");
        Wait.asserted(() -> Expected.within(api.get("views/tampered"), "{state: 'FRESH'}"));
        signIn("");
        browser.press("To look at: 2 views.");
        Wait.asserted(() -> assertThat(browser.texts(".list td:nth-child(-n+2)"))
                .containsExactly("empty", "unbuilt", "tampered", "audit failed"));
        browser.press("tampered");
        browser.sees("What the last audit found", "\"sum\":999", "\"sum\":5");
        browser.press("Audit");
        browser.seesNo("What the last audit found");
    }

    @Test
    void cancelAndPauseStopsTheRunningTaskBehindOneThatWaits() {
        build("v", TOTALS, "{schedule: '1s', method: 'COMPLETE'}");
        signIn("views/v");
        try (Db holder = service.db.another()) {
            holder.execute("BEGIN; LOCK TABLE views.v IN SHARE MODE");
            send(order(3, "2026-02-11", "1"));
            browser.sees("MB written");
            long first = runningTask();
            browser.press("Cancel task " + first);
            browser.sees("Task " + first + " is cancelled", "starts a new task by itself");
            Wait.asserted(() -> assertThat(runningTask()).isGreaterThan(first));
            api.post("refreshes/v", "{}");
            browser.sees("pending", "running");

            browser.run(
                    "window.whole = fetch; window.fetch = (url, init) => init.method === 'DELETE' ? Promise.reject(new Error()) : whole(url, init)");
            browser.press("Cancel and pause");
            browser.sees("The view is paused, but task", "was not cancelled");
            browser.run("window.fetch = window.whole");
            browser.press("Resume");
            browser.press("Cancel and pause");
            browser.sees("none of its tasks is running", "It is paused");
            service.bean(Scheduler.class).queueDueTasks();
            assertThat(api.get("refreshes/v").findValuesAsString("status")).doesNotContain("RUNNING", "PENDING");
        }
    }

    private static long runningTask() {
        return api.get("refreshes/v")
                .path("tasks")
                .valueStream()
                .filter(task -> task.path("status").asString().equals("RUNNING"))
                .mapToLong(task -> task.path("id").asLong())
                .max()
                .orElse(0);
    }

    @Test
    void aSlotSourceShowsItsLagItsRenamedColumnItsVerifyAndWhatCameOfAResume() throws IOException {
        Connected source = new Connected(service, null);
        try {
            source.execute(
                    "CREATE TABLE shop.t (id int PRIMARY KEY, old text); INSERT INTO shop.t VALUES (1, 'a'); CREATE TABLE shop.bare (n int)");
            source.start(false, "", "").assertMirrored("shop.t");
            build("v", source.own("SELECT id, old FROM shop.t"), "{trigger: 'MANUAL'}");
            source.execute("ALTER TABLE shop.t RENAME old TO newer");
            signIn("views/v");
            browser.sees("The column old was renamed to newer");
            assertThat(browser.text()).doesNotContain("freshet$");
            api.drop("v");

            browser.open("sources/" + source.name);
            browser.sees("has no replica identity", "Never verified", "running");
            service.db.execute(source.own("INSERT INTO shop.t VALUES (77)"));
            browser.press("Verify");
            browser.sees("1 row differed, now mended", "had 1 too many", "Some of their keys (id)", "77");
            browser.screenshots("connected");
            try (Db writer = source.db.another()) {
                writer.execute(source.own("BEGIN; INSERT INTO shop.t VALUES (2)"));
                browser.press("Load");
                browser.press("Yes, load");
                browser.sees("Loading: ");
            }
            source.assertMirrored("shop.t");

            browser.press("Pause");
            browser.sees("It is paused");
            source.execute("INSERT INTO shop.t SELECT g, repeat('x', 1000) FROM generate_series(2, 2000) g");
            Wait.asserted(() -> assertThat(browser.texts(".legend"))
                    .anyMatch(text -> text.matches("WAL kept: [\\d.]+ MB"))
                    .anyMatch(text -> text.matches("Age: [\\d.]+ s")));
            source.execute("SELECT pg_logical_emit_message(true, 'freshet', '[{')");
            browser.press("Resume");
            browser.sees("It is halted");
            browser.press("Resume");
            browser.sees("has halted again");
            assertThat(browser.text()).doesNotContain("running");
            browser.screenshots("halted");

            browser.press("Detach");
            browser.press("Yes, detach");
            browser.sees("The source is detached");
            assertThat(service.db.has(source.own("shop.t"))).isFalse();
        } finally {
            service.bean(Sources.class).remove(source.name);
        }
    }

    @Test
    @Tag("long")
    void aShortWaitRaisesNoAlarmAndALongOneMovesNoButton() {
        String place = "return document.querySelector('.actions button').getBoundingClientRect().top";
        signIn("sources/store");
        browser.sees("All is well", "Pause");
        String before = browser.run(place);
        send("{\"op\":\"delete\",\"table\":\"shop.orders\",\"txn\":\"a\",\"before\":{\"id\":9}}");
        Wait.until("the event shows", () -> browser.text().contains("1 event"));
        String early = browser.text();
        assertThat(early.contains("All is well")
                        || api.get("sources/store").path("stalledMillis").asLong() > 5000)
                .as(early)
                .isTrue();
        browser.sees("It is waiting for the commit of the transaction", "To look at");
        assertThat(browser.run(place)).isEqualTo(before);
        send("{\"op\":\"abort\",\"txn\":\"a\"}");
        browser.sees("All is well");
    }

    @Test
    @Tag("long")
    void aViewSaysThatOnlyExcludedTablesHaveChanged() {
        build("v", TOTALS, "{excludedTables: 'shop.orders', schedule: '1h'}");
        send(order(3, "2026-02-11", "1"));
        signIn("views/v");
        browser.sees("Only its excluded tables have changed (shop.orders)");
        browser.press("Refresh");
        browser.sees("is queued");
        browser.seesNo("is queued");
    }
}
