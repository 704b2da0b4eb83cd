package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A table whose changes could be missed is refused with the reason. One that becomes so holds its views. */
class RefusalsIT {
    private final Application app = new Application();

    @AfterEach
    void close() {
        app.close();
    }

    @Test
    void aRefusalNamesTheTableAndTheReasonAndLeavesNoTrigger() {
        app.run(Shape.PARTITIONED.create("parted"), Shape.INHERITED.create("parent"), """
                CREATE UNLOGGED TABLE fleeting (id int);
                CREATE TABLE guarded (id int);
                ALTER TABLE guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                CREATE TABLE named (id int, relation regclass);
                CREATE MATERIALIZED VIEW stored AS SELECT 1 AS id""");
        app.admin.execute(
                "CREATE TABLE others (id int); GRANT ALL ON others TO service; ALTER TABLE parted_low OWNER TO CURRENT_USER");
        refused("TABLE others", "others", "own");
        refused("TABLE parted", "parted_low", "own");
        refused("TABLE fleeting", "fleeting", "unlogged");
        refused("TABLE guarded", "guarded", "row-level security");
        refused("TABLE named", "relation");
        refused("TABLE stored", "stored");
        refused("SELECT id FROM ONLY parent", "ONLY");
        refused("SELECT ctid FROM parent", "ctid");
        refused("SELECT name FROM freshet.view_definition", "freshet.view_definition");
        refused("SELECT relname FROM pg_class", "pg_class");
        assertThat(app.admin.column(
                        "SELECT tgname FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE relnamespace = '"
                                + app.name + "'::regnamespace"))
                .isEmpty();

        app.build("v", "SELECT id FROM named");
        refused("TABLE " + app.logs("named").get(0), "freshet_data");
    }

    @Test
    void aViewIsHeldWhileItsTableIsUnfitAndMovesAgainAfterwards() {
        app.run(Shape.PLAIN.create("t"));
        app.build("v", Shape.totals("t"), "{allowInexact: true}");
        heldBetween("ALTER TABLE t SET UNLOGGED", "TABLE_UNLOGGED", "ALTER TABLE t SET LOGGED", 1);
        heldBetween(
                "ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (id > 0) WITH CHECK (true)",
                "ROW_SECURITY",
                "ALTER TABLE t NO FORCE ROW LEVEL SECURITY",
                3);
        heldBetween(
                "ALTER TABLE t DISABLE ROW LEVEL SECURITY, OWNER TO CURRENT_USER; GRANT ALL ON t TO " + app.name,
                "TABLE_NOT_OWNED",
                "ALTER TABLE t OWNER TO " + app.name,
                5);
    }

    private void heldBetween(String spoil, String code, String mend, int round) {
        app.admin.execute(spoil);
        app.run(Shape.writes("t", "t", round));
        app.assertHeld("v", code);
        app.admin.execute(mend);
        app.assertRecovers("v");
        app.run(Shape.writes("t", "t", round + 1));
        app.assertDelta("v");
    }

    private void refused(String query, String... words) {
        Api.Answer answer = app.tryToDefine("refused", query, "{method: 'AUTO', allowInexact: true}");
        assertThat(answer.status()).as("%s: %s", query, answer.text()).isEqualTo(400);
        assertThat(answer.json().path("code").asString()).as(answer.text()).isEqualTo("INVALID_QUERY");
        for (String word : words) {
            assertThat(answer.json().path("message").asString()).containsIgnoringCase(word);
        }
    }
}
