package dev.freshet.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Browser;
import dev.freshet.rig.Db;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import dev.freshet.source.Sources;
import dev.freshet.view.definition.Definition;
import dev.freshet.view.definition.Definitions;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;

/** The page in real Chromium, as an analyst and an operator use it. */
class PageIT extends PageRig {
    @Test
    void anAdminCreatesAViewAndSeesABarrierComeAndGo() {
        signIn("");
        browser.sees("All is well", "Signed in as admin", "There are no views yet");
        browser.press("Create the first");
        browser.type("name", "daily");
        browser.type("query", "SELECT 1,\n \"" + MARKUP + "\" FROM shop.orders");
        browser.press("Show the plan");
        browser.sees("column \"" + MARKUP + "\" does not exist");
        Wait.asserted(() -> assertThat(String.join("", browser.texts(".fault"))).isEqualTo("\"" + MARKUP + "\""));
        browser.type("query", "SELECT dt, sum(amo");
        browser.seesNo("does not exist");
        browser.keys(Keys.chord(Keys.CONTROL, Keys.SPACE), ") FROM shop.orders GROUP BY dt");
        browser.press("Preview the rows");
        browser.sees("2026-02-10", "That is all: 2 rows");
        browser.press("Options");
        browser.type("method", "INC");
        browser.type("partitionBy", "dt");
        browser.press("Show the plan");
        browser.sees("Adds changes to counters", "Its key could be dt");
        browser.press("Create");
        browser.sees("It has taken every change", "january");

        browser.press("Show rows");
        browser.sees("2026-02-10\t7", "They were read at");
        send(order(3, "2026-02-10", "1"));
        browser.sees("2026-02-10\t8");
        // This source has no heartbeats, so the view has no age to chart.
        Wait.asserted(() -> assertThat(String.join(", ", browser.texts(".legend")))
                .matches("Refresh: [\\d.]+ m?s, Last full computation: [\\d.]+ m?s"));

        browser.press("Pause");
        browser.sees("Paused.");
        send("{\"op\":\"truncate_partition\",\"table\":\"shop.orders\",\"partition\":\"january\"}");
        browser.sees("Barriers", "The partition january was truncated", "It is paused");
        browser.press("Refresh");
        browser.sees("Its last task failed", "a delta would leave wrong rows");
        assertThat(browser.text()).as("an earlier action's message").doesNotContain("Paused.");
        browser.press("Refresh with fallback");
        browser.seesNo("Barriers");
        browser.sees("A barrier was pending", "Rebuild partitions under a barrier (january)");
        assertThat(service.db.rows("TABLE views.daily")).containsExactly("(2026-02-10,8)");
        browser.press("Audit");
        browser.sees("The view equals its query.");

        browser.press("Drop");
        browser.sees("with all its rows?");
        browser.press("Go back");
        assertThat(service.db.has("views.daily")).isTrue();
        browser.press("Drop");
        browser.press("Yes, drop");
        browser.sees("There are no views yet");
    }

    @Test
    void withNoSourceItShowsATableInPlaceAndLetsItsHeldViewGo() throws IOException {
        service.bean(Sources.class).remove("store");
        try (Db db = service.db.another()) {
            db.execute("""
                    SET ROLE service; CREATE SCHEMA own;
                    CREATE TABLE own.sales (dt date, seller int, amount int, PRIMARY KEY (dt, seller)) PARTITION BY RANGE (dt);
                    CREATE TABLE own.january PARTITION OF own.sales FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
                    CREATE TABLE own.february PARTITION OF own.sales FOR VALUES FROM ('2026-02-01') TO ('2026-03-01');
                    INSERT INTO own.sales VALUES ('2026-01-10', 1, 5), ('2026-02-10', 2, 7)""");
            build("kept", "SELECT dt, sum(amount) FROM own.sales GROUP BY dt", "{partitionBy: 'dt', retain: 'all'}");
            signIn("");
            browser.sees("All is well", "1 table in place, 1 view", "capturing", "of 1 GB");
            assertThat(browser.text()).doesNotContainIgnoringCase("source");
            assertThat(browser.texts(".node strong")).containsExactly("own.sales", "kept");
            browser.screenshots("in-place");

            browser.press("New view");
            browser.type("query", "SELECT count(*) FROM own.sa");
            browser.keys(Keys.chord(Keys.CONTROL, Keys.SPACE), " a JOIN own.sales b USING (amount)");
            browser.press("Show the plan");
            browser.sees("would spare that copy", "CREATE INDEX");

            db.execute(
                    "INSERT INTO own.sales VALUES ('2026-01-11', 1, 1); TRUNCATE own.january; DROP TABLE own.january");
            Wait.asserted(() -> Expected.within(api.get("views/kept"), "{state: 'HELD'}"));
            browser.open("views/kept");
            browser.sees("Why it is held, and what to do");
            browser.screenshots("held");
            browser.press("Go to the table own.sales");
            browser.sees("Triggers log its changes", "once a row", "held");
            browser.screenshots("table");
            browser.press("Acknowledge");
            browser.press("Yes, acknowledge");
            db.execute("INSERT INTO own.sales VALUES ('2026-02-10', 3, 1)");
            Wait.asserted(
                    () -> assertThat(db.rows("TABLE views.kept")).containsExactly("(2026-01-10,5)", "(2026-02-10,8)"));
            browser.seesNo("Acknowledge");
        } finally {
            service.source("store", "{format: freshet-json, topics: [" + topic + "]}");
        }
    }

    @Test
    void aMaterializedViewIsAdoptedAndReverted() throws IOException {
        try (Db db = service.db.another()) {
            db.execute("""
                    SET ROLE service;
                    CREATE TABLE public.visits (page text); INSERT INTO public.visits VALUES ('a');
                    CREATE MATERIALIZED VIEW public.hits AS SELECT page, count(*) FROM public.visits GROUP BY page;
                    CREATE MATERIALIZED VIEW public.lucky AS SELECT random()""");
            signIn("");
            browser.press("Materialized views");
            browser.sees("incremental", "triggers on public.visits", "refused", "random");
            browser.screenshots("adopt");
            browser.press("Adopt");
            browser.press("Yes, adopt");
            browser.sees("hits is adopted", "Remove every REFRESH");
            db.execute("INSERT INTO public.visits VALUES ('a')");
            Wait.asserted(() -> assertThat(db.rows("TABLE public.hits")).containsExactly("(a,2)"));
            browser.press("public.hits");
            browser.press("Revert");
            browser.press("Yes, revert");
            browser.sees("triggers on public.visits");
            db.execute("DROP MATERIALIZED VIEW public.hits, public.lucky");
        }
    }

    @Test
    void anExportIsLoaded() {
        service.db.execute(
                "CREATE TABLE public.export AS SELECT * FROM shop.orders WHERE id = 1; GRANT SELECT ON public.export TO service");
        signIn("sources/store");
        browser.press("Pause");
        browser.press("Load an export");
        browser.type("table", "shop.orders");
        browser.type("from", " public.export ");
        browser.press("Yes, load an export");
        browser.sees("shop.orders is loaded");
        assertThat(service.db.rows("TABLE shop.orders")).containsExactly("(1,2026-01-10,5)");
        browser.press("Resume");
        browser.sees("Resumed.");
    }

    /** It leaves a picture of each in {@code target/screenshots}. */
    @Tag("long")
    @ParameterizedTest
    @ValueSource(ints = {3, 100})
    void everyScreenFitsEveryWindow(int views) throws IOException {
        String longest = "revenue_by_day_and_region_for_the_quarterly_report_of_finance";
        build("daily", TOTALS, "{partitionBy: 'dt', retain: 'all', key: 'dt', topic: '" + Servers.name("daily") + "'}");
        build(longest, "SELECT sum(sum) FROM views.daily", "{}");
        for (int number = 3; number <= views; number++) {
            service.bean(Definitions.class)
                    .define(Definition.of(
                            number == 3 ? MARKUP : "view_" + number,
                            Service.options("{query: SELECT id FROM shop.orders, trigger: manual, build: deferred}"),
                            Definition.Purpose.SAVE,
                            null));
        }
        send("{\"op\":\"drop_partition\",\"table\":\"shop.orders\",\"partition\":\"january\"}");
        signIn("");
        browser.sees(views + " views", longest);
        browser.screenshots("overview-" + views);

        browser.type("Find by name", "quarterly");
        browser.seesNo(MARKUP);
        assertThat(browser.texts(".node strong")).containsExactly("store", "shop.orders", "daily", longest);
        assertThat(
                        browser.run(
                                "return [...document.querySelectorAll('.node')].every(node => node.scrollHeight <= node.clientHeight && node.scrollWidth <= node.clientWidth)"))
                .as("no name is cut")
                .isEqualTo("true");
        browser.screenshots("found-" + views);

        browser.open("views/daily");
        browser.sees("Retained partitions", "It is read by", "keeping up", "Adds changes");
        browser.press("Show rows");
        browser.sees("2026-01-10");
        browser.screenshots("view-" + views);
        browser.press("Edit");
        Stream.of("Options", "Show the plan", "Preview the rows", "Tables and columns")
                .forEach(browser::press);
        browser.sees("Adds changes", "That is all");
        browser.screenshots("editor-" + views);
        browser.open("sources/store");
        browser.sees("Dead letters", "shop.orders");
        browser.screenshots("source-" + views);
    }

    @Test
    @Tag("long")
    void theListSortsAndAViewerSeesNoButtonThatWrites() {
        assertThat(api.send(HttpRequest.newBuilder(URI.create(api.address() + "/")))
                        .status())
                .isEqualTo(401);
        Stream.of("v9", "v10").forEach(view -> build(view, TOTALS, "{}"));
        assertThat(api.send(api.request("previews/v9", "viewer", Api.VIEWER_PASSWORD))
                        .status())
                .isEqualTo(403);
        try (Browser viewer = new Browser()) {
            viewer.signIn(api, "viewer", Api.VIEWER_PASSWORD, "");
            viewer.sees("Signed in as viewer", "v10");
            viewer.type("Find by name", "v");
            viewer.seesNo("Sources");
            assertThat(viewer.texts(".list td:first-child")).containsExactly("v9", "v10");
            viewer.press("Name");
            Wait.asserted(() -> assertThat(viewer.texts(".list td:first-child")).containsExactly("v10", "v9"));
            viewer.press("v9");
            viewer.sees("Tasks", "Plan");
            assertThat(viewer.texts("button, nav a")).containsExactly("Freshet", "Materialized views");
            viewer.open("sources/store");
            viewer.sees("Dead letters");
            assertThat(viewer.texts("button")).isEmpty();
            viewer.open("edit/v9");
            viewer.sees("Only admin edits views");
        }
    }
}
