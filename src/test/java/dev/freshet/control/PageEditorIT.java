package dev.freshet.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.io.IOException;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The page's editor loses nobody's work, and says what saving will do. */
class PageEditorIT extends PageRig {
    private static final String FAILING = "SELECT dt, sum(amount / 0) FROM shop.orders GROUP BY dt";

    @Test
    void aRejectedQueryCanBeBroughtBackAndNeverReturnsByItself() {
        build("v", TOTALS, "{}");
        signIn("edit/v");
        browser.type("query", FAILING);
        browser.open("");
        browser.sees("Overview");
        browser.open("edit/v");
        browser.sees("This is your draft", "amount / 0");
        save("Replace");
        browser.sees("keeps its old one");
        browser.press("Edit");
        browser.press("Put it in the editor");
        Wait.asserted(() -> assertThat(browser.texts(".CodeMirror-line")).containsExactly(FAILING));
        browser.type("query", TOTALS + " HAVING 1 = 1");
        save("Replace");
        browser.sees("It has taken every change");

        build("v", TOTALS + " HAVING 2 = 2", "{}");
        api.define("v", FAILING, "{}");
        browser.sees("keeps its old one", "2 = 2");
        browser.press("Edit");
        browser.sees("Edit v", "2 = 2");
        assertThat(browser.texts(".CodeMirror-line")).containsExactly(TOTALS + " HAVING 2 = 2");
        browser.press("Options");
        browser.type("schedule", "1h");
        save("Replace");
        browser.sees("on schedule: 1h");
        assertThat(api.get("views/v").path("query").asString()).endsWith("2 = 2");
    }

    @Test
    void whatSomebodyElseChangedIsShownAndKeptUnlessItIsOverwritten() throws IOException {
        build("v", TOTALS, "{}");
        signIn("new");
        browser.type("name", "v");
        browser.type("query", "SELECT 1");
        plan();
        browser.press("Replace");
        browser.sees("There is already a view v. Replace its query and all of its options");
        browser.press("Go back");

        browser.press("Edit that one");
        browser.sees("Edit v");
        browser.type("query", TOTALS + " HAVING true");
        api.define("v", TOTALS, "{key: 'dt'}");
        browser.sees("The view has changed since you began", "key", "It is kept.");
        plan();
        browser.press("Replace");
        api.define("v", TOTALS + " HAVING false", "{key: 'dt'}");
        browser.press("Yes, replace");
        browser.sees("was changed meanwhile", "HAVING false", "Yours overwrites it.");
        assertThat(api.get("views/v").path("query").asString()).endsWith("HAVING false");
        browser.screenshots("conflict");
        browser.press("Overwrite");
        browser.sees("overwrites somebody else’s change to query.");
        browser.press("Yes, overwrite");
        Wait.asserted(() -> Expected.within(api.get("views/v"), "{query: '~HAVING true', key: ['dt']}"));

        browser.press("Edit");
        browser.type("query", "SELECT 'unsaved'");
        api.drop("v");
        browser.sees("Somebody has dropped v", "'unsaved'");
    }

    /** The answer to the save is held back until the list of views has shown its effect. */
    @Test
    void onesOwnSaveIsNeitherSomebodyElsesNorMissing() {
        signIn("new");
        browser.type("name", "v");
        browser.type("query", TOTALS);
        plan();
        browser.run("""
                window.shown = '';
                new MutationObserver(() => shown += document.body.innerText).observe(document.body, {childList: true, subtree: true})""");
        browser.press("Create");
        browser.press("Edit");
        browser.run("""
                const whole = fetch;
                window.lists = 0;
                window.fetch = async (url, init) => {
                  const answer = await whole(url, init);
                  if (url.pathname.endsWith('/views')) lists++;
                  const saves = init.method === 'POST' && url.pathname.endsWith('/views/v');
                  for (const until = lists + 3; saves && lists < until;) await new Promise(done => setTimeout(done, 50));
                  return answer;
                }""");
        browser.press("Options");
        browser.type("schedule", "60m");
        save("Replace");
        browser.sees("on schedule: 60m");
        assertThat(browser.run("return shown"))
                .contains("Edit v")
                .doesNotContain("Nothing is called", "since you began", "already a view");
    }

    @Test
    void theQuestionSaysWhichRetainedRowsAreLost() {
        build("v", TOTALS, "{partitionBy: 'dt', retain: 'all'}");
        Stream.of("january", "february")
                .forEach(month ->
                        send("{\"op\":\"drop_partition\",\"table\":\"shop.orders\",\"partition\":\"" + month + "\"}"));
        Wait.asserted(() -> Expected.within(api.get("views/v"), "{state: 'FRESH', retainedPartitions: [{}, {}]}"));
        signIn("edit/v");
        browser.press("Options");
        browser.type("retain", "5");
        plan();
        browser.press("Replace");
        browser.sees("Change retain of the view v? Its retained rows are kept.");
        browser.press("Go back");
        browser.type("retain", "1");
        plan();
        browser.press("Replace");
        Wait.asserted(() -> assertThat(browser.texts("dialog[open] p"))
                .singleElement()
                .asString()
                .contains("would lose the rows of 1 of the 2 retained partitions", "cannot be made again"));
        browser.press("Yes, replace");
        Wait.asserted(() -> assertThat(service.db.rows("TABLE views.v")).containsExactly("(2026-02-10,7)"));
    }

    @Test
    void anErrorIsMarkedWhereItsCauseIs() {
        signIn("new");
        assertMarked(
                "SELECT a.id, * FROM shop.orders a JOIN shop.orders b USING (dt)", "*", "give each a name of its own");
        assertMarked("SELECT dt FROM shop.orders WHERE ", "WHERE", "The query ends too early");
        browser.type("query", "CREATE MATERIALIZED VIEW v (day, order) AS SELECT 1, 2");
        browser.press("Show the plan");
        browser.sees("syntax error at or near \"order\"");
        browser.type("name", "sales/day");
        browser.type("query", TOTALS);
        browser.press("Show the plan");
        browser.sees("cannot contain a slash");
    }

    private static void assertMarked(String query, String marked, String message) {
        browser.type("query", query);
        browser.press("Show the plan");
        browser.sees(message);
        Wait.asserted(() -> assertThat(String.join("", browser.texts(".fault"))).isEqualTo(marked));
    }

    private static void plan() {
        browser.press("Show the plan");
        browser.sees("Columns: ");
    }

    private static void save(String label) {
        plan();
        browser.press(label);
        browser.press("Yes, " + label.toLowerCase(Locale.ROOT));
    }
}
