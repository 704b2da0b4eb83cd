package dev.freshet.queries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Origin;
import dev.freshet.rig.Place;
import dev.freshet.rig.Refreshed;
import dev.freshet.rig.Service;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Every query of the corpus stays right under random changes and partition DDL, through real Debezium and in place. */
class CorpusIT {
    private static final int ROUNDS = Integer.getInteger("rounds", 8);

    private final Service service = Service.shared();
    private final Api api = service.api;

    @AfterEach
    void dropViews() {
        service.dropViews();
    }

    @Test
    void staysRightWithFallbackOffWhereverNoDdlIsPending() {
        staysRight(Place.MIRRORED.shared());
    }

    @Test
    @Tag("long")
    void soItDoesInPlace() {
        staysRight(Place.IN_PLACE.shared());
    }

    private void staysRight(Origin origin) {
        Corpus corpus = new Corpus(Long.getLong("seed", 1));
        String schema = origin.newSchema(Corpus.schema() + corpus.changes(80));
        UnaryOperator<String> own = sql -> sql.replace("shop.", schema + ".");
        origin.sync();
        List<Corpus.Entry> entries = Corpus.entries();
        assertThat(entries).hasSize(57);
        entries.forEach(entry -> define(entry, own.apply(entry.query())));
        for (int round = 0; round < ROUNDS; round++) {
            boolean ddl = round % 4 == 3;
            origin.db().execute(own.apply(corpus.changes(1 + round * 7 % 25)));
            if (ddl) {
                origin.db().execute(own.apply(corpus.partitionDdl() + ";" + corpus.changes(6)));
            }
            origin.sync();
            for (Corpus.Entry entry : entries) {
                Refreshed refreshed = ddl
                        ? Refreshed.pastBarriers(api, entry.name())
                        : new Refreshed(api.refresh(entry.name(), "{}"), false);
                assertThat(refreshed.succeeded()).as("%s", refreshed.task()).isTrue();
                if (!entry.kind().equals("complete")) {
                    assertThat(Api.result(refreshed.task()))
                            .as(entry.name())
                            .matches(
                                    !refreshed.atBarrier()
                                            ? "SUCCESS / null / null"
                                            : "SUCCESS / "
                                                    + (entry.partitionBy() == null
                                                            ? "COMPLETE"
                                                            : "(null|PARTIAL|COMPLETE)")
                                                    + " / BINLOG_BROKEN");
                }
                assertThat(service.db.rows("TABLE views.\"" + entry.name() + "\""))
                        .as("%s in round %d", entry.name(), round)
                        .isEqualTo(origin.db().rows(own.apply(entry.query())));
            }
        }
        dropViews();
        origin.db().execute("DROP SCHEMA " + schema + " CASCADE");
    }

    private void define(Corpus.Entry entry, String query) {
        String options = "trigger: 'MANUAL', build: 'DEFERRED'"
                + (entry.partitionBy() == null ? "" : ", partitionBy: '" + entry.partitionBy() + "'");
        Api.Answer strict = api.tryToDefine(entry.name(), query, "{method: 'INCREMENTAL', " + options + "}");
        if (entry.kind().equals("complete")) {
            assertThat(strict.status()).isEqualTo(400);
            assertThat(strict.text())
                    .contains("PLAN_UNSUPPORTED", entry.name().equals("recursive") ? "WITH RECURSIVE" : "current_date");
            api.define(entry.name(), query, "{" + options + "}");
        } else {
            assertThat(strict.status()).as(entry.name() + ": " + strict.text()).isEqualTo(200);
        }
        api.refreshed(entry.name(), "{}");
    }
}
