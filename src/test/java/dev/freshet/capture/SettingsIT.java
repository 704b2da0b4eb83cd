package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Service;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A query on tables in place means what it means in a new session of their database. */
class SettingsIT {
    private final Application app = new Application();
    private final String role = "ALTER ROLE service IN DATABASE " + app.admin.text("SELECT current_database()");

    @AfterEach
    void close() {
        app.admin.execute(role + " RESET ALL");
        app.close();
    }

    @Test
    void aNewViewTakesTheSettingsAndAnExistingOneKeepsItsOwn() {
        set(
                "search_path = " + app.name + ", freshet, public",
                "TimeZone = 'Asia/Tokyo'",
                "DateStyle = 'ISO, DMY'",
                "IntervalStyle = iso_8601");
        app.run(
                "CREATE TABLE t (at timestamptz, span interval, written text DEFAULT '03/02/2026'); INSERT INTO t VALUES ('2026-01-01 20:00+00', '1 day')");
        String query = "SELECT at::date AS day, span::text, written::date FROM t";
        assertThat(settings("v", query)).isEqualTo("Asia/Tokyo; " + app.name + ", public");
        assertThat(settings("above", "TABLE views.v")).isEqualTo("Asia/Tokyo; " + app.name + ", public");

        set("TimeZone = 'America/Lima'");
        assertThat(settings("v", query + " WHERE true")).startsWith("Asia/Tokyo");
        assertThat(settings("w", query)).startsWith("America/Lima");
        app.run("INSERT INTO t VALUES ('2026-01-02 20:00+00', '2 hours')");
        app.api().refreshed("v", "{}");
        assertThat(app.rows("v")).containsExactly("(2026-01-02,P1D,2026-02-03)", "(2026-01-03,PT2H,2026-02-03)");
    }

    @Test
    void theRolesOwnSchemaIsOnTheStockPath() {
        app.run("CREATE TABLE t (id int)");
        assertThat(settings("v", "TABLE " + app.name + ".t")).endsWith("; service, public");
    }

    @Test
    void aViewThatReadsOnlyMirrorsTakesNoneOfThem() {
        try (Feed feed = Feed.of("freshet-json")) {
            feed.send(Api.json(
                    "{op: 'create_table', table: 'shop.m', columns: [{name: 'id', type: 'int'}], key: ['id']}"));
            feed.api.drained(feed.name);
            app.run("CREATE TABLE t (id int)");
            set("search_path = " + app.name + ", " + feed.name, "TimeZone = 'Asia/Tokyo'");
            assertThat(settings("v", feed.own("TABLE shop.m"))).isEqualTo("UTC; public");
            assertThat(app.api().tryToDefine("w", "TABLE m", "{}").text()).contains("UNKNOWN_TABLE");
            assertThat(settings("w", "SELECT id FROM t JOIN m USING (id)"))
                    .isEqualTo("Asia/Tokyo; " + app.name + ", " + feed.name);
        }
    }

    @Test
    void aSourcesReadingOfAQueryIsPreferred() {
        try (Connected source = new Connected(Service.shared(), null)) {
            source.setDefault("search_path = " + source.name);
            source.setDefault("TimeZone = 'America/Lima'");
            source.execute("CREATE TABLE shop.t (at timestamptz PRIMARY KEY)");
            source.start(false, "include: 'shop.t'", "").sync("shop.t");
            app.run("CREATE TABLE t (at timestamptz)");
            set("search_path = " + app.name, "TimeZone = 'Asia/Tokyo'");
            assertThat(settings("v", "SELECT at::date FROM t")).isEqualTo("America/Lima; " + source.name);
            assertThat(app.api()
                            .tryToDefine("w", "SELECT at::date FROM t JOIN " + app.name + ".t here USING (at)", "{}")
                            .text())
                    .contains("America/Lima and Asia/Tokyo");
        }
    }

    @Test
    void aSettingThatTheServiceCannotHaveRefusesOnlyTheQueriesThatDependOnIt() {
        set("search_path = " + app.name, "TimeZone = '<+03>-03'", "DateStyle = German");
        app.run("CREATE TABLE t (at timestamptz, day date)");
        assertThat(app.api().tryToDefine("v", "SELECT at::date FROM t", "{}").text())
                .contains("Give the view a timeZone");
        assertThat(app.api().tryToDefine("v", "SELECT day::text FROM t", "{}").text())
                .contains("INEXACT", "GERMAN");
        assertThat(settings("v", "SELECT day FROM t")).isEqualTo("UTC; " + app.name);
    }

    private void set(String... settings) {
        for (String setting : settings) {
            app.admin.execute(role + " SET " + setting);
        }
    }

    private String settings(String view, String query) {
        JsonNode report =
                app.api().tryToDefine(view, query, "{trigger: 'MANUAL'}").ok();
        return report.path("timeZone").asString() + "; "
                + report.path("searchPath").asString();
    }
}
