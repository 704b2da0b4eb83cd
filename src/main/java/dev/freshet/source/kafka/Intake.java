package dev.freshet.source.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Limits;
import dev.freshet.Liveness;
import dev.freshet.event.Event;
import dev.freshet.event.Footprint;
import dev.freshet.format.Format;
import dev.freshet.postgres.Database;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Ordering;
import dev.freshet.source.order.Received;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.ErrorPolicy;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Stores one poll: its events and the cursors that it moves, in one transaction. */
public final class Intake {
    /** Of decoded events. What a poll holds beyond them is read again. */
    private static final long POLL_BYTES = 32 << 20;

    @Component
    public record Services(
            Database database,
            Spill spill,
            SourceStates states,
            Cursors cursors,
            DeadLetters deadLetters,
            Topics topics,
            Limits limits,
            Liveness liveness) {}

    /**
     * Where the cursors stand after an attempt.
     *
     * @param whole whether the poll was stored to its end; if not, the consumer must go back to these offsets
     */
    record Stored(
            Map<TopicPartition, Long> offsets,
            boolean whole,
            boolean reading,
            @Nullable Halt halt) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Unreadable(Halt halt, byte[] record) {}

    /** A record's events, or why it has none. */
    private record Decoded(
            KafkaPlace place,
            List<Received> events,
            @Nullable Unreadable unreadable) {}

    private final Services services;
    private final Source source;
    private final Ordering sequencer;

    public Intake(Services services, Source source, Ordering sequencer) {
        this.services = services;
        this.source = source;
        this.sequencer = sequencer;
    }

    /**
     * Stores the records, if the cursors are where the consumer began reading them.
     *
     * @param from where the consumer believed each cursor to be; no entry where it believed there was none
     * @param positions where it is now, which is past any markers of Kafka's transactions
     */
    Stored store(
            List<ConsumerRecord<byte[], byte[]>> records,
            Map<TopicPartition, Long> from,
            Map<TopicPartition, Long> positions) {
        List<Decoded> decoded = new ArrayList<>();
        Map<TopicPartition, Long> reached = new HashMap<>(positions);
        Footprint footprint = new Footprint();
        for (ConsumerRecord<byte[], byte[]> record : records) {
            if (footprint.bytes() >= POLL_BYTES) {
                reached.merge(new TopicPartition(record.topic(), record.partition()), record.offset(), Math::min);
            } else if (record.value() != null) {
                decoded.add(decode(record, footprint));
            }
        }
        // Asked after the records were fetched: if a topic is still the same one now, they came from it.
        Map<String, TopicDescription> topics = services.topics()
                .describe(positions.keySet().stream().map(TopicPartition::topic).collect(Collectors.toSet()));
        return services.database().inTransaction(() -> {
            // A listener that waits for a lock must come back to poll.
            services.database().execute("SET LOCAL lock_timeout = '5s'");
            boolean reading = services.states().held(source).reads();
            Map<TopicPartition, KafkaCursor> cursors = services.cursors().of(source);
            Halt broken = reading ? checkTopics(topics, cursors) : null;
            if (!reading
                    || broken != null
                    || positions.keySet().stream()
                            .anyMatch(partition -> !Objects.equals(
                                    from.get(partition), offsets(cursors).get(partition)))) {
                return new Stored(offsets(cursors), false, reading, broken);
            }
            Halt halt = write(decoded, reached, topics, cursors);
            return new Stored(offsets(cursors), halt == null && reached.equals(positions), true, halt);
        });
    }

    /** For a listener with nothing to store. */
    Stored look(Collection<String> topicsToCheck) {
        boolean reading = services.states().of(source).reads();
        Map<TopicPartition, KafkaCursor> cursors = services.cursors().of(source);
        return new Stored(
                offsets(cursors),
                true,
                reading,
                reading && !topicsToCheck.isEmpty()
                        ? checkTopics(services.topics().describe(topicsToCheck), cursors)
                        : null);
    }

    /** Stores the records up to the first that halts the source, and returns that halt. */
    private @Nullable Halt write(
            List<Decoded> decoded,
            Map<TopicPartition, Long> positions,
            Map<String, TopicDescription> topics,
            Map<TopicPartition, KafkaCursor> cursors) {
        Map<TopicPartition, Long> next = new HashMap<>(positions);
        List<Received> events = new ArrayList<>();
        Halt halt = null;
        for (Decoded record : decoded) {
            Unreadable unreadable = record.unreadable();
            if (halt == null && unreadable != null) {
                halt = services.deadLetters()
                        .passOver(source, unreadable.halt(), unreadable.record())
                        .orElse(null);
            }
            if (halt == null) {
                events.addAll(record.events());
            } else {
                next.merge(record.place().topicPartition(), record.place().offset(), Math::min);
            }
        }
        next.forEach((partition, offset) -> {
            cursors.computeIfAbsent(partition, first -> newCursor(first, topics))
                    .advance(offset);
        });
        Spill.Fragment fragment = services.spill().fragment(source);
        sequencer.store(events, fragment, place -> requireNonNull(cursors.get(place.topicPartition())));
        // The cursors first: their versions stop a listener that has lost its partitions before it writes much.
        services.cursors().flush();
        fragment.write();
        return halt;
    }

    private KafkaCursor newCursor(TopicPartition partition, Map<String, TopicDescription> topics) {
        TopicDescription topic = topics.get(partition.topic());
        if (topic == null) {
            throw new FreshetException(
                    ErrorCode.UNAVAILABLE, "Not every broker knows the topic " + partition.topic() + " yet.");
        }
        return services.cursors()
                .save(new KafkaCursor(source.id(), partition, topic.topicId().toString()));
    }

    private @Nullable Halt checkTopics(Map<String, TopicDescription> topics, Map<TopicPartition, KafkaCursor> cursors) {
        TopicDescription transactions =
                topics.get(requireNonNullElse(source.options().transactionTopic(), ""));
        if (transactions != null && transactions.partitions().size() > 1) {
            return new Halt(
                    ErrorCode.STREAM_BROKEN,
                    "The transaction topic " + transactions.name()
                            + " has more than one partition, so the order of commits is lost. Make it anew with one, and reset the source.",
                    null,
                    null,
                    false);
        }
        for (KafkaCursor cursor : cursors.values()) {
            TopicDescription topic = topics.get(cursor.partition().topic());
            if (topic != null && !topic.topicId().toString().equals(cursor.topicId())) {
                return new Halt(
                        ErrorCode.STREAM_BROKEN,
                        "The topic was deleted and made anew, so records may be lost. Reset the source, or skip to read the new topic from its beginning.",
                        new KafkaPlace(topic.name(), cursor.partition().partition(), cursor.nextOffset()),
                        null,
                        false);
            }
        }
        return null;
    }

    private Decoded decode(ConsumerRecord<byte[], byte[]> record, Footprint footprint) {
        KafkaPlace place = new KafkaPlace(record.topic(), record.partition(), record.offset());
        try {
            if (record.value().length > services.limits().recordSize().toBytes()) {
                throw new FreshetException(
                        ErrorCode.LIMIT_EXCEEDED,
                        "The record has " + record.value().length + " bytes, more than freshet.limits.record-size.");
            }
            List<Event> events = source.format().decode(new KafkaMessage(record));
            sequencer.check(events);
            List<Received> received = new ArrayList<>(events.size());
            for (Event event : events) {
                received.add(new Received(event, place, record.timestamp()));
                if (event instanceof Event.Changes changes) {
                    changes.changes().forEach(footprint::add);
                }
            }
            return new Decoded(place, received, null);
        } catch (RuntimeException error) {
            return new Decoded(
                    place,
                    List.of(),
                    new Unreadable(ErrorPolicy.halt(error, ErrorCode.BAD_RECORD, place, null, null), record.value()));
        }
    }

    private static Map<TopicPartition, Long> offsets(Map<TopicPartition, KafkaCursor> cursors) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        cursors.forEach((partition, cursor) -> offsets.put(partition, cursor.nextOffset()));
        return offsets;
    }

    private record KafkaMessage(ConsumerRecord<byte[], byte[]> record) implements Format.Message {
        @Override
        public byte @Nullable [] key() {
            return record.key();
        }

        @Override
        public byte[] value() {
            return record.value();
        }

        @Override
        public byte @Nullable [] header(String name) {
            Header header = record.headers().lastHeader(name);
            return header == null ? null : header.value();
        }
    }
}
