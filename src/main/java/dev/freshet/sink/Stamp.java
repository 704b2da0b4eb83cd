package dev.freshet.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.format.debezium.ViewShape;
import dev.freshet.postgres.StoredFormat;
import java.util.Optional;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * The header by which the sender knows its own records when it reads a topic back.
 *
 * @param shape of an announcement
 */
record Stamp(
        @JsonProperty("installation") String installation,
        @JsonProperty("kind") Kind kind,
        @JsonProperty("transaction") long transaction,
        @JsonProperty("ordinal") int ordinal,
        @JsonProperty("position") long position,

        @JsonProperty("shape") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
        ViewShape shape) {
    private static final String HEADER = "freshet";
    private static final StoredFormat<Stamp> STAMP = StoredFormat.of("stamp", 1, Stamp.class);

    enum Kind {
        BEGIN,
        ANNOUNCEMENT,
        ROW,
        TOMBSTONE,
        END
    }

    static Optional<Stamp> in(Headers headers) {
        return Optional.ofNullable(headers.lastHeader(HEADER))
                .map(header -> STAMP.read(new String(header.value(), UTF_8)));
    }

    void addTo(Headers headers) {
        headers.add(HEADER, STAMP.write(this).getBytes(UTF_8));
    }
}
