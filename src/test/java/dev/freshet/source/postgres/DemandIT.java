package dev.freshet.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import org.junit.jupiter.api.Test;

/** A source with no {@code include} mirrors only what views read. */
class DemandIT {
    @Test
    void ofManyTablesOneIsMirroredAndAFurtherColumnHoldsNoOtherView() {
        Service service = Service.shared();
        try (Connected source = new Connected(service, null);
                Db writer = source.db.another()) {
            source.onDemand = true;
            source.execute("""
                    DO $$ BEGIN FOR n IN 1..2000 LOOP
                        EXECUTE format('CREATE TABLE shop.t%s (id int PRIMARY KEY, a int, b int)', n);
                        IF n % 200 = 0 THEN COMMIT; END IF;
                    END LOOP; END $$""");
            source.execute("INSERT INTO shop.t7 SELECT g, g, -g FROM generate_series(1, 100) g");
            source.start(false, "", "copy-rows: 10");
            String first = source.own("SELECT sum(a) FROM shop.t7");
            String second = source.own("SELECT sum(b) FROM shop.t7");
            service.api.define("first", first, "{method: 'INCREMENTAL'}");
            service.api.refreshed("first", "{upTo: 'now'}");

            assertThat(source.db.column("SELECT tablename FROM pg_publication_tables"))
                    .containsExactly("t7");
            assertThat(
                            service.db.column(
                                    source.own(
                                            "SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema = 'shop'")))
                    .containsExactlyInAnyOrder("t7.id", "t7.a");

            // A load waits for the transactions that are writing its table.
            writer.execute(source.own("BEGIN; UPDATE shop.t7 SET b = 0 WHERE id = 1"));
            service.api.define("second", second, "{method: 'INCREMENTAL'}");
            source.execute("UPDATE shop.t7 SET a = a * 2, b = b * 2 WHERE id > 50");
            Wait.asserted(() -> assertThat(service.db.rows("TABLE views.first")).isEqualTo(source.db.rows(first)));
            Expected.within(service.api.get("views/second"), "{heldBy: [{code: 'COLUMN_LOADING', column: 'b'}]}");
            assertThat(service.db.rows("TABLE views.second")).isEmpty();

            writer.execute("COMMIT");
            service.api.refreshed("second", "{upTo: 'now'}");
            assertThat(service.db.rows("TABLE views.second")).isEqualTo(source.db.rows(second));
            Expected.within(service.api.refreshed("first", "{}"), "{fallbackReason: null}");
        }
    }
}
