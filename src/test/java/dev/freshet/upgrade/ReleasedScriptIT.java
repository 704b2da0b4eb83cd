package dev.freshet.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.queries.Trial;
import dev.freshet.rig.Debezium;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Service;
import dev.freshet.rig.Upstream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Nobody has to touch a source to upgrade the service. */
class ReleasedScriptIT {
    @ParameterizedTest
    @EnumSource
    void aSourceWithAReleasedScriptKeepsWorking(Release release) {
        try (Upstream upstream = new Upstream(Service.shared(), Map.of())) {
            String schema = upstream.newSchema(Trial.TABLES);
            upstream.debezium.routed();
            upstream.start(Folders.resource(release.fixture("source-script.sql")))
                    .sync();
            for (String statements : List.of(
                    "INSERT INTO shop.parted VALUES (1, 1, 1, '2026-01-05', 'x'), (2, 2, 2, '2026-02-05', 'y')",
                    "TRUNCATE shop.jan; ALTER TABLE shop.parted ADD COLUMN e numeric(4,1) DEFAULT 1.5",
                    "CREATE TABLE shop.mar PARTITION OF shop.parted FOR VALUES FROM ('2026-03-01') TO ('2026-04-01')",
                    "INSERT INTO shop.parted VALUES (3, 3, 3, '2026-03-05', 'z'); ALTER TABLE shop.parted RENAME t TO u",
                    "DROP TABLE shop.feb; ALTER TABLE shop.parted DROP COLUMN a, ALTER b TYPE bigint")) {
                upstream.db.execute(statements.replace("shop", schema));
                upstream.sync();
                assertThat(upstream.service.db.rows("TABLE " + schema + ".parted"))
                        .as(statements)
                        .isEqualTo(upstream.db.rows("TABLE " + schema + ".parted"));
            }

            // The second release's script says that an enum is lacking here. Only this release's says that its labels
            // arrive as they are.
            String query = "SELECT mood, count(*) FROM " + schema + ".moods GROUP BY mood";
            upstream.db.execute(
                    "CREATE TYPE shop.mood AS ENUM ('ok'); CREATE TABLE shop.moods (id int PRIMARY KEY, mood shop.mood); INSERT INTO shop.moods VALUES (1, 'ok')"
                            .replace("shop", schema));
            upstream.sync();
            assertThat(upstream.service.api.tryToDefine("moods", query, "{}").status())
                    .isEqualTo(release == Release.SECOND ? 400 : 200);
            upstream.db.execute(Debezium.script());
            upstream.db.execute("SELECT freshet_source.announce()");
            upstream.sync();
            upstream.service.api.define("moods", query, "{}");
            upstream.service.api.drop("moods");
        }
    }
}
