package dev.freshet.queries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Upstream;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Every query of the corpus stays right under random changes and partition DDL, which come through real Debezium. */
class CorpusIT {
    private static final int ROUNDS = Integer.getInteger("rounds", 8);

    private final Upstream upstream = Upstream.shared();
    private final Api api = upstream.service.api;

    @AfterEach
    void dropViews() {
        upstream.service.dropViews();
    }

    @Test
    void staysRightWithFallbackOffWhereverNoDdlIsPending() {
        Corpus corpus = new Corpus(Long.getLong("seed", 1));
        String schema = upstream.newSchema(Corpus.schema() + corpus.changes(80));
        UnaryOperator<String> own = sql -> sql.replace("shop.", schema + ".");
        upstream.sync();
        List<Corpus.Entry> entries = Corpus.entries();
        assertThat(entries).hasSize(54);
        entries.forEach(entry -> define(entry, own.apply(entry.query())));
        for (int round = 0; round < ROUNDS; round++) {
            boolean ddl = round % 4 == 3;
            upstream.db.execute(own.apply(corpus.changes(1 + round * 7 % 25)));
            if (ddl) {
                upstream.db.execute(own.apply(corpus.partitionDdl() + ";" + corpus.changes(6)));
            }
            upstream.sync();
            for (Corpus.Entry entry : entries) {
                boolean pending = ddl
                        && !api.get("barriers/" + entry.name()).path("entries").isEmpty();
                JsonNode task = api.refreshed(entry.name(), pending ? "{fallback: true}" : "{}");
                if (!entry.kind().equals("complete")) {
                    assertThat(Api.result(task))
                            .as(entry.name())
                            .matches(
                                    !pending
                                            ? "SUCCESS / null / null"
                                            : "SUCCESS / "
                                                    + (entry.partitionBy() == null
                                                            ? "COMPLETE"
                                                            : "(null|PARTIAL|COMPLETE)")
                                                    + " / BINLOG_BROKEN");
                }
                assertThat(upstream.service.db.rows("TABLE views.\"" + entry.name() + "\""))
                        .as("%s in round %d", entry.name(), round)
                        .isEqualTo(upstream.db.rows(own.apply(entry.query())));
            }
        }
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
