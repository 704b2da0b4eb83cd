package dev.freshet.control.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.postgres.Polls;
import dev.freshet.refresh.queue.Announcements;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import dev.freshet.runtime.Signal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.stereotype.Component;

/** Announces every finished task, at least once, after its commit. */
@Component
@ConditionalOnProperty("freshet.results.topic")
final class ResultsTopic extends Background {
    private final Announcements announcements;
    private final String topic;
    private final Signal ended;
    private final DefaultKafkaProducerFactory<String, String> producers;
    private final KafkaTemplate<String, String> kafka;

    ResultsTopic(
            Announcements announcements,
            Announcements.Settings settings,
            ProducerFactory<?, ?> configured,
            Tasks tasks,
            Polls polls) {
        this.ended = tasks.ended;
        polls.watch(Polls.whenever(Announcements.WAITING), Duration.ZERO, ended::raise);
        this.announcements = announcements;
        this.topic = requireNonNull(settings.topic());
        var properties = new HashMap<>(configured.getConfigurationProperties());
        properties.put(ProducerConfig.ACKS_CONFIG, "all");
        properties.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, 10_000);
        this.producers = new DefaultKafkaProducerFactory<>(properties, new StringSerializer(), new StringSerializer());
        this.kafka = new KafkaTemplate<>(producers);
    }

    @Override
    protected Loop loop() {
        return new Loop("results", Polls.RARELY, ended, () -> announcements.drain(this::send));
    }

    @Override
    public void stop() {
        super.stop();
        producers.reset();
    }

    private void send(List<Announcements.Announcement> oldest) {
        CompletableFuture.allOf(oldest.stream()
                        .map(announcement ->
                                kafka.send(topic, requireNonNullElse(announcement.view(), ""), announcement.body()))
                        .toArray(CompletableFuture<?>[]::new))
                .orTimeout(20, TimeUnit.SECONDS)
                .join();
    }
}
