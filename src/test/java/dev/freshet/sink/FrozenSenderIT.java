package dev.freshet.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.Limits;
import dev.freshet.postgres.Database;
import dev.freshet.rig.Api;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import dev.freshet.source.kafka.client.Consumers;
import dev.freshet.source.kafka.client.Topics;
import dev.freshet.view.Views;
import dev.freshet.view.storage.Baselines;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;

/** A replica freezes while it sends, loses its lock, and wakes after the service has sent newer rows. */
class FrozenSenderIT {
    private static final AtomicInteger STEPS_LEFT = new AtomicInteger();
    private static volatile CompletableFuture<Void> woken;

    private final Service service = Service.shared();
    private final String topic = Servers.name("frozen");

    /** Its steps are the making of the producer, the BEGIN, three rows, and the END. */
    public static final class Freezer implements ProducerInterceptor<byte[], byte[]> {
        @Override
        public void configure(Map<String, ?> settings) {
            step();
        }

        @Override
        public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
            step();
            return record;
        }

        @Override
        public void close() {}

        private static void step() {
            if (STEPS_LEFT.decrementAndGet() == 0) {
                woken.join();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"1, 0", "2, 0", "5, 2", "6, 3"})
    void itAddsNothingAndEveryConsumerEndsWithTheViewsRows(int step, int rowsSent) {
        TopicSenders senders = service.bean(TopicSenders.class);
        STEPS_LEFT.set(step);
        woken = new CompletableFuture<>();
        try (Connected source = new Connected(service, null);
                TopicProducers producers = freezingProducers()) {
            source.execute("CREATE TABLE shop.t (id int PRIMARY KEY, v text)");
            source.start(false, "", "check-interval: 200ms").sync("shop.t");
            service.api.define(
                    "v", source.own("TABLE shop.t"), "{trigger: 'MANUAL', key: 'id', topic: '" + topic + "'}");
            change(source, "INSERT INTO shop.t VALUES (0, 'first')");
            awaitLevel();

            senders.stop();
            change(source, "INSERT INTO shop.t SELECT n, 'old' FROM generate_series(1, 3) n");
            CompletableFuture<Void> frozen = CompletableFuture.runAsync(() -> round(producers));
            Wait.until("it has frozen", () -> STEPS_LEFT.get() == 0);
            Wait.asserted(
                    () -> assertThat(records(IsolationLevel.READ_UNCOMMITTED)).hasSize(1 + rowsSent));
            assertThat(
                            service.db.column(
                                    "SELECT pg_terminate_backend(pid, 20000) FROM pg_locks WHERE relation = 'freshet.view_topic'::regclass AND mode = 'RowShareLock' "
                                            + "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"))
                    .containsExactly("t");

            change(source, "DELETE FROM shop.t WHERE v = 'old'; UPDATE shop.t SET v = 'new'");
            senders.start();
            awaitLevel();
            List<String> before = records(IsolationLevel.READ_UNCOMMITTED);
            woken.complete(null);
            assertThatThrownBy(frozen::join).isInstanceOf(CompletionException.class);
            assertThat(records(IsolationLevel.READ_UNCOMMITTED)).isEqualTo(before);

            change(source, "UPDATE shop.t SET v = 'last'");
            awaitLevel();
            List<String> committed = records(IsolationLevel.READ_COMMITTED);
            assertThat(committed)
                    .hasSize(3 + 2 * rowsSent)
                    .doesNotHaveDuplicates()
                    .endsWith("0 new last");
            assertThat(committed).filteredOn(record -> record.endsWith("old -")).hasSize(rowsSent);
            assertThat(records(IsolationLevel.READ_UNCOMMITTED).stream().distinct())
                    .isEqualTo(committed);
        } finally {
            woken.complete(null);
            if (!senders.isRunning()) {
                senders.start();
            }
        }
    }

    private TopicProducers freezingProducers() {
        return new TopicProducers(
                new DefaultKafkaProducerFactory<>(Map.of(
                        "bootstrap.servers",
                        Servers.kafka().address(),
                        "interceptor.classes",
                        Freezer.class.getName())),
                service.bean(Limits.class));
    }

    private void round(TopicProducers producers) {
        new TopicRounds(
                        service.bean(Database.class),
                        service.bean(ViewTopics.class),
                        service.bean(Baselines.class),
                        service.bean(Topics.class),
                        service.bean(Consumers.class),
                        producers,
                        Clock.systemUTC())
                .run(service.bean(Views.class).named("v"), topic);
    }

    private void change(Connected source, String statements) {
        source.execute(statements);
        service.api.refreshed("v", "{upTo: 'now'}");
    }

    private void awaitLevel() {
        Wait.asserted(() -> Expected.within(service.api.get("views/v"), "{topicLagMillis: 0}"));
    }

    /** Each change as its id, and the old and the new v. */
    private List<String> records(IsolationLevel isolation) {
        return Servers.kafka().readAll(topic, isolation).stream()
                .filter(record -> record.value() != null)
                .map(record -> String.join(
                        " ",
                        Api.JSON.readTree(record.key()).at("/payload/id").asString(),
                        Api.JSON
                                .readTree(record.value())
                                .at("/payload/before/v")
                                .asString("-"),
                        Api.JSON.readTree(record.value()).at("/payload/after/v").asString("-")))
                .toList();
    }
}
