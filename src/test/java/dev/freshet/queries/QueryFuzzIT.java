package dev.freshet.queries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Mutations;
import dev.freshet.rig.Upstream;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Damaged queries get a plan or a refusal with a code. {@code -Dqueries} and {@code -Dseed} set the run. */
class QueryFuzzIT {
    @Test
    void aPlanOrACodedRefusal() {
        Upstream upstream = Upstream.shared();
        String schema = upstream.newSchema(Corpus.schema());
        upstream.sync();
        List<String> samples = Corpus.entries().stream()
                .map(entry -> entry.query().replaceAll("\\bshop\\b", schema))
                .toList();
        Mutations mutations = new Mutations(new Random(Long.getLong("seed", 1)));
        Set<Integer> statuses = new HashSet<>();
        for (int left = Integer.getInteger("queries", 300); left > 0; left--) {
            String query = mutations.of(samples);
            Api.Answer answer = upstream.service.api.call(
                    "POST",
                    "plans/fuzz",
                    Api.JSON.createObjectNode().put("query", query).toString());
            assertThat(answer.status()).as("%s%n%s", query, answer.text()).isIn(200, 400);
            assertThat(answer.json().has(answer.status() == 200 ? "incremental" : "code"))
                    .isTrue();
            assertThat(answer.json().has("line") && answer.json().has("column"))
                    .as("%s%n%s", query, answer.text())
                    .isEqualTo(answer.status() == 400 && !query.isBlank() && !query.contains("\0"));
            statuses.add(answer.status());
        }
        assertThat(statuses).containsExactlyInAnyOrder(200, 400);
    }
}
