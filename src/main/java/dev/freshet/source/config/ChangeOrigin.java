package dev.freshet.source.config;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a source's changes come from. Each kind has a package of its own under {@code source}. */
public sealed interface ChangeOrigin {
    /** Returns whether each change has its commit's position, by which a replay can be told from new changes. */
    boolean hasCommitPositions();

    /** Returns the PostgreSQL publication that the changes come through, or null if that is not known. */
    @Nullable
    String publication();

    /** Topics that Debezium, TiCDC, Canal or a program writes. Either {@code names} or {@code pattern} is given. */
    record KafkaTopics(
            List<String> names,
            @Nullable Pattern pattern,
            @Nullable String transactionTopic,
            boolean watermarks,
            @Nullable String publication)
            implements ChangeOrigin {
        @Override
        public boolean hasCommitPositions() {
            return watermarks || transactionTopic != null;
        }

        public boolean subscribes(String topic) {
            return topic.equals(transactionTopic)
                    || (pattern == null
                            ? names.contains(topic)
                            : pattern.matcher(topic).matches());
        }

        /** Returns one pattern for all of the source's topics, which may be created after the service starts. */
        public Pattern subscription() {
            Stream<String> named = Stream.concat(names.stream(), Stream.ofNullable(transactionTopic))
                    .map(Pattern::quote);
            return Pattern.compile(
                    Stream.concat(named, Stream.ofNullable(pattern).map(given -> "(?:" + given + ")"))
                            .collect(joining("|")));
        }
    }

    /** A logical replication slot of PostgreSQL, which the service reads itself. */
    record ReplicationSlot(String name, String publication) implements ChangeOrigin {
        @Override
        public boolean hasCommitPositions() {
            return true;
        }
    }
}
