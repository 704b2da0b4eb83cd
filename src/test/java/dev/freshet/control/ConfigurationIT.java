package dev.freshet.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

/** What takes a service of its own: views from the configuration, message triggers, and the bound on history. */
class ConfigurationIT {
    private final Kafka kafka = Servers.kafka();

    @Test
    void anUnknownPropertyStopsTheStartUp() {
        try (Db db = Servers.newDatabase()) {
            assertThatThrownBy(() -> new Service(
                            db,
                            "--freshet.views.v.querry=SELECT 1",
                            "--logging.level.org.springframework.boot.diagnostics=off"))
                    .hasStackTraceContaining("freshet.views.v.querry");
        }
    }

    @Test
    void aPoolThatRefreshesCouldExhaustStopsTheStartUp() {
        try (Db db = Servers.newDatabase()) {
            assertThatThrownBy(() -> new Service(
                            db, "--freshet.refresh.threads=20", "--logging.level.org.springframework.boot=off"))
                    .hasStackTraceContaining("maximum-pool-size to at least 24");
        }
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void anEmptyPasswordLetsNobodyIn(CapturedOutput log) {
        try (Db db = Servers.newDatabase();
                Service open =
                        new Service(db, "--freshet.security.admin-password=", "--freshet.security.viewer-password=")) {
            for (String user : List.of("admin", "viewer", "user", "")) {
                assertThat(open.api.send(open.api.request("views", user, "")).status())
                        .isEqualTo(401);
            }
            assertThat(log.getAll()).contains("in the file", "set freshet.security.admin-password");
        }
    }

    @Test
    void viewsAreReconciledAndRequestsAnsweredAcrossARestart() {
        String rows = kafka.topic(Servers.name("rows"), 1);
        String requests = kafka.topic(Servers.name("requests"), 1);
        String results = kafka.topic(Servers.name("results"), 1);
        List<String> common = List.of(
                "--freshet.sources." + rows + ".format=freshet-json",
                "--freshet.sources." + rows + ".topics=" + rows,
                "--freshet.requests.topic=" + requests,
                "--freshet.results.topic=" + results,
                "--freshet.refresh.history=3",
                "--freshet.views.kept.trigger=manual");
        Function<List<String>, String[]> with =
                more -> Stream.concat(common.stream(), more.stream()).toArray(String[]::new);
        String[] first = with.apply(List.of(
                "--freshet.views.kept.query=SELECT n FROM shop.t",
                "--freshet.views.left_behind.query=SELECT count(*) FROM views.kept"));
        try (Db db = Servers.newDatabase()) {
            try (Service one = new Service(db, first);
                    Service two = new Service(db, first)) {
                Wait.asserted(() -> Expected.within(one.api.get("views/kept"), "{state: 'WAITING', error: '~shop.t'}"));
                // Both replicas have been waiting for this, and now race to create the views.
                kafka.sendAll(
                        rows,
                        "{\"op\":\"create_table\",\"table\":\"shop.t\",\"columns\":[{\"name\":\"n\",\"type\":\"int\"}]}");
                Wait.asserted(() -> Expected.within(
                        two.api.get("views"), "{views: [{state: 'FRESH', warnings: '~no key'}, {state: 'FRESH'}]}"));
                assertThat(db.column("SELECT version FROM freshet.view_definition"))
                        .as("each view was written once")
                        .containsExactlyInAnyOrder("1", "2");

                // Results commit with their task, and stay until they are sent.
                db.execute("""
                        CREATE FUNCTION public.refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE EXCEPTION 'not now'; END $$;
                        CREATE TRIGGER refuse BEFORE DELETE ON freshet.announcement EXECUTE FUNCTION public.refuse()""");
                String request = "{\"id\":\"a\",\"view\":\"kept\",\"method\":\"COMPLETE\"}";
                kafka.sendAll(
                        requests,
                        "nonsense",
                        "{\"id\":\"b\",\"view\":\"none\"}",
                        request,
                        request,
                        "{\"id\":\"c\",\"view\":\"kept\"}");
                Wait.until(
                        "the last request has its result",
                        () -> db.number(
                                        "SELECT count(*) FROM freshet.announcement WHERE body LIKE '%\"requestId\":\"c\"%'")
                                == 1);
            }
            db.execute("DROP TRIGGER refuse ON freshet.announcement");
            try (Service again =
                    new Service(db, with.apply(List.of("--freshet.views.kept.query=SELECT n + 1 AS n FROM shop.t")))) {
                Wait.asserted(() -> Expected.within(
                        again.api.get("views"),
                        "{views: [{query: '~n + 1'}, {warnings: '~has left the configuration'}]}"));
                List<JsonNode> answers = answersUpTo(results, "c");
                assertThat(answers.toString()).contains("not valid JSON", "There is no view none");
                assertThat(answers.stream()
                                .filter(answer ->
                                        answer.path("requestId").asString("").equals("a"))
                                .map(Api::result))
                        .containsExactly("SUCCESS / COMPLETE / null");
                IntStream.range(0, 4).forEach(task -> again.api.refreshed("kept", "{}"));
                assertThat(again.api.get("refreshes/kept").path("tasks")).hasSize(3);
            }
        }
    }

    private List<JsonNode> answersUpTo(String topic, String requestId) {
        List<JsonNode> answers = new ArrayList<>();
        try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
                kafka.settings(Map.of("auto.offset.reset", "earliest")),
                new StringDeserializer(),
                new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition(topic, 0)));
            Wait.until("the answer has come", () -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> answers.add(Api.JSON.readTree(record.value())));
                return answers.stream()
                        .anyMatch(
                                answer -> answer.path("requestId").asString("").equals(requestId));
            });
        }
        return answers;
    }
}
