package dev.freshet.control.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.control.Fields;
import dev.freshet.control.FreshetProperties;
import dev.freshet.control.Requests;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.refresh.queue.Announcements;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.source.kafka.client.Consumers;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.stereotype.Component;
import org.springframework.util.backoff.FixedBackOff;

/** Starts a task for each message, once for each id. A bad message is answered with its cause, and blocks nothing. */
@Component
@ConditionalOnProperty("freshet.requests.topic")
@RequiredArgsConstructor
@Slf4j
final class RequestsTopic implements MessageListener<byte[], byte[]> {
    private static final List<String> FIELDS = List.of("id", "view", "method", "fallback", "partitions");

    record Refused(
            @Nullable String requestId, @Nullable String view, Task.Status status, ErrorCode errorCode, String error) {}

    private final Database database;
    private final Views views;
    private final Requests requests;
    private final Announcements announcements;

    /** Kafka's offsets say only where to look: it is the id that makes a request count once. */
    @Bean
    KafkaMessageListenerContainer<byte[], byte[]> requestsListener(FreshetProperties properties, Consumers consumers) {
        ContainerProperties settings =
                new ContainerProperties(requireNonNull(properties.requests().topic()));
        settings.setGroupId(consumers.groupId("$requests"));
        settings.getKafkaConsumerProperties().setProperty(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        settings.getKafkaConsumerProperties().setProperty(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, "100");
        settings.setAuthExceptionRetryInterval(Duration.ofSeconds(5));
        settings.setMessageListener(this);
        KafkaMessageListenerContainer<byte[], byte[]> container =
                new KafkaMessageListenerContainer<>(consumers.factory(), settings);
        // What gets this far is a server that is away, and the default would skip the request after ten tries.
        container.setCommonErrorHandler(
                new DefaultErrorHandler(new FixedBackOff(1000, FixedBackOff.UNLIMITED_ATTEMPTS)));
        return container;
    }

    @Override
    public void onMessage(ConsumerRecord<byte[], byte[]> record) {
        Map<String, String> fields = new HashMap<>();
        try {
            JsonInput.read(requireNonNullElse(record.value(), new byte[0]), JsonInput::row)
                    .forEach((name, value) -> {
                        if (!value.isNull()) {
                            fields.put(name, value.text());
                        }
                    });
            database.transaction(() -> start(fields));
        } catch (FreshetException bad) {
            log.warn(
                    "The request at partition {}, offset {} was refused: {}",
                    record.partition(),
                    record.offset(),
                    bad.getMessage());
            String view = brief(fields.get("view"), 100);
            announcements.add(
                    view,
                    new Refused(
                            brief(fields.get("id"), 1000),
                            view,
                            Task.Status.FAILED,
                            bad.code(),
                            requireNonNull(brief(bad.getMessage(), 4000))));
        }
    }

    private void start(Map<String, String> fields) {
        for (String name : fields.keySet()) {
            if (!FIELDS.contains(name)) {
                throw invalid("The field " + name + " is not known. The fields are " + String.join(", ", FIELDS));
            }
        }
        String id = Fields.required(fields.get("id"), "id");
        if (id.length() > 1000) {
            throw invalid("The id has more than 1000 characters");
        }
        database.execute("DELETE FROM freshet.task_request WHERE stored_at < now() - interval '30 days'");
        if (database.execute(
                        "INSERT INTO freshet.task_request VALUES ('" + Sql.digest(id) + "') ON CONFLICT DO NOTHING")
                == 0) {
            return;
        }
        View view = views.named(Fields.required(fields.get("view"), "view"));
        TaskRequest request = TaskRequest.overriding(
                view,
                choice(fields, "method", List.of(ViewOptions.Method.values())),
                choice(fields, "fallback", List.of(true, false)),
                Fields.partitions(fields.get("partitions")));
        requests.start(view, Task.Trigger.MESSAGE, request.withRequestId(id), false);
    }

    private static <T> @Nullable T choice(Map<String, String> fields, String field, List<T> choices) {
        String given = fields.get(field);
        return given == null
                ? null
                : choices.stream()
                        .filter(choice -> choice.toString().equalsIgnoreCase(given))
                        .findFirst()
                        .orElseThrow(() ->
                                invalid("The field %s must be one of %s, not '%s'".formatted(field, choices, given)));
    }

    /** An answer that Kafka refuses as too large would block every later one. */
    private static @Nullable String brief(@Nullable String text, int length) {
        return text == null ? null : text.substring(0, Math.min(text.length(), length));
    }

    private static FreshetException invalid(String cause) {
        return ErrorCode.INVALID_REQUEST.error(cause + ".");
    }
}
