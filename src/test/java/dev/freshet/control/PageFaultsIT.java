package dev.freshet.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.rig.Db;
import dev.freshet.rig.DebeziumRecords;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The page is not green when something is wrong, and loses nobody's work. */
@Tag("long")
class PageFaultsIT extends PageRig {
    @Test
    void anAnswerThatIsCutOffGivesANoticeAndThePageRecovers() {
        signIn("admin", "");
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
    void kafkaIsNamedWhenItIsAway() {
        build("v", TOTALS, "{}");
        Programs.require(Servers.broker().isPresent(), "the embedded broker");
        signIn("admin", "");
        browser.sees("All is well");
        Servers.broker().orElseThrow().stop();
        try {
            browser.sees("To look at: 1 source and 1 view", "The source store keeps trying: Kafka does not answer");
            assertThat(browser.text()).doesNotContain("The service does not answer");
        } finally {
            Servers.broker().orElseThrow().start();
        }
        browser.sees("All is well");
    }

    @Test
    void theViewsOfABlockedOrHaltedSourceAreOldAndOnlyTheRecordThatWasSeenIsSkipped() {
        build("v", TOTALS, "{}");
        signIn("admin", "views/v");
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

        browser.press("Reset");
        browser.sees(
                "empties its 1 mirror", "unpublished events and all dead letters", "whatever Kafka no longer holds");
        browser.press("Go back");
    }

    @Test
    void aSkippedRowThatIsSentAgainMendedIsApplied() {
        try (Feed feed = new Feed(
                service,
                1,
                "format: debezium-json, transaction-topic: shop.transaction, tables: [{name: shop.t, key: [id], columns: [{name: id, type: int}, {name: v, type: int}]}]")) {
            String mended = DebeziumRecords.row("t", "c", null, List.of(1, 77), 7, 100, 1);
            feed.kafka.sendAll(
                    feed.name + ".transaction",
                    DebeziumRecords.begin(7),
                    feed.own(DebeziumRecords.end(7, 110, Map.of("t", 1L), 0)));
            feed.send(mended.replace("77", "\"many\""));
            signIn("admin", "sources/" + feed.name);
            browser.press("Skip the record");
            browser.press("Yes, skip the record");
            api.awaitSource(feed.name, report -> report.path("published").isString());
            feed.send(mended);
            Wait.asserted(() -> assertThat(feed.rows("TABLE shop.t")).containsExactly("(1,77)"));
            browser.sees("0 events", "1 skipped records");
        }
    }

    @Test
    void anUnbuiltViewAndAFailedAuditAreMarkedAndFound() {
        build("well", TOTALS, "{}");
        build("tampered", TOTALS, "{}");
        api.define("empty", TOTALS, "{trigger: 'MANUAL', build: 'DEFERRED'}");
        service.db.execute("UPDATE views.tampered SET sum = 999 WHERE sum = 5");
        api.post("audits/tampered", "{}");
        Wait.asserted(() -> Expected.within(api.get("views/tampered"), "{state: 'FRESH'}"));
        signIn("admin", "");
        browser.press("To look at: 2 views.");
        Wait.asserted(() -> assertThat(browser.texts(".list td:nth-child(-n+2)"))
                .containsExactly("empty", "unbuilt", "tampered", "audit failed"));
        browser.press("tampered");
        browser.sees("What the last audit found", "\"sum\":999", "\"sum\":5");
        browser.press("Audit");
        browser.seesNo("What the last audit found");
    }

    @Test
    void aCancelledAutomaticTaskStaysStopped() {
        build("v", TOTALS, "{}");
        signIn("admin", "views/v");
        try (Db holder = service.db.another()) {
            holder.execute("BEGIN; LOCK TABLE views.v IN SHARE MODE");
            send(order(3, "2026-02-11", "1"));
            browser.sees("MB written");
            browser.press("Cancel and pause");
            browser.sees("The task was cancelled", "It is paused");
        }
        service.bean(Scheduler.class).queueDueTasks();
        assertThat(api.get("refreshes/v").at("/tasks/0/status").asString()).isEqualTo("CANCELED");
    }

    @Test
    void anEditOutlastsLeavingAndARejectionAndTakesASchedule() {
        String failing = "SELECT dt, sum(amount / 0) FROM shop.orders GROUP BY dt";
        build("v", TOTALS, "{}");
        signIn("admin", "edit/v");
        browser.type("query", failing);
        browser.press("Freshet");
        browser.sees("Overview");
        browser.open("edit/v");
        browser.sees("This is your draft", "amount / 0");
        save("Replace");
        browser.sees("keeps its old one");
        browser.press("Edit");
        browser.sees("This is your draft", "amount / 0");

        browser.type("query", TOTALS);
        browser.press("Options");
        browser.type("schedule", "1h");
        save("Replace");
        browser.sees("on schedule: 1h");
        browser.press("Edit");
        browser.sees("Edit v");
        assertThat(browser.text()).doesNotContain("This is your draft");
    }

    @Test
    void nobodysDefinitionIsOverwrittenUnasked() {
        build("v", TOTALS, "{partitionBy: 'dt'}");
        signIn("admin", "new");
        browser.type("name", "v");
        browser.type("query", "SELECT 1");
        plan();
        browser.press("Replace");
        browser.sees("There is already a view v. Replace its query and all of its options");
        browser.press("Go back");

        browser.press("Edit that one");
        browser.sees("Edit v");
        browser.type("query", TOTALS + " HAVING true");
        plan();
        browser.press("Replace");
        api.define("v", TOTALS + " HAVING false", "{}");
        browser.press("Yes, replace");
        browser.sees("was changed meanwhile", "Somebody else has changed this view", "HAVING false", "HAVING true");
        assertThat(api.get("views/v").path("query").asString()).endsWith("HAVING false");
        browser.press("Overwrite");
        browser.press("Yes, overwrite");
        Wait.asserted(
                () -> assertThat(api.get("views/v").path("query").asString()).endsWith("HAVING true"));

        browser.press("Edit");
        browser.type("query", "SELECT 'unsaved'");
        api.drop("v");
        browser.sees("Somebody has dropped v", "'unsaved'");
    }

    @Test
    void aShortWaitRaisesNoAlarmAndALongOneMovesNoButton() {
        String place = "return document.querySelector('.actions button').getBoundingClientRect().top";
        signIn("admin", "sources/store");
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
    void aViewSaysThatOnlyExcludedTablesHaveChanged() {
        build("v", TOTALS, "{excludedTables: 'shop.orders', schedule: '1h'}");
        send(order(3, "2026-02-11", "1"));
        signIn("admin", "views/v");
        browser.sees("Only its excluded tables have changed (shop.orders)");
        browser.press("Refresh");
        browser.sees("is queued");
        browser.seesNo("is queued");
    }

    private void plan() {
        browser.press("Show the plan");
        browser.sees("Columns: ");
    }

    private void save(String label) {
        plan();
        browser.press(label);
        browser.press("Yes, " + label.toLowerCase(Locale.ROOT));
    }
}
