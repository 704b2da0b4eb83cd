package dev.freshet.source.intake;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Limits;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.intake.RecordDecoder.Decoded;
import dev.freshet.source.intake.RecordDecoder.Unreadable;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.kafka.KafkaCursor;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.order.Cursor;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.MendedRows;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.TransactionRecords;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Stores one poll: its events and the cursors that it moves, in one transaction. */
@Component
public final class Intake {
    /** Of decoded events. What a poll holds beyond them is read again. */
    private static final long POLL_BYTES = 32 << 20;

    /**
     * Where the cursors stand after an attempt.
     *
     * @param epochs the leader epoch of the record before each, where that is known
     * @param whole whether the poll was stored to its end; if not, the consumer must go back to these offsets
     */
    record Stored(
            Map<KafkaPartition, Long> offsets,
            Map<KafkaPartition, Integer> epochs,
            boolean whole,
            boolean reading,
            @Nullable Halt halt) {
        Stored(List<KafkaCursor> stored, boolean whole, boolean reading, @Nullable Halt halt) {
            this(Intake.offsets(stored), new HashMap<>(), whole, reading, halt);
            // A topic that was made anew counts its epochs from 0, and a consumer that has heard of a higher one
            // ignores it.
            stored.stream()
                    .filter(cursor -> reading && halt == null)
                    .forEach(cursor -> cursor.leaderEpoch().ifPresent(epoch -> epochs.put(cursor.partition(), epoch)));
        }

        Stored with(boolean allStored, @Nullable Halt found) {
            return new Stored(offsets, epochs, allStored, reading, found);
        }
    }

    private final Database database;
    private final Spill spill;
    private final TransactionRecords transactions;
    private final SourceStates states;
    private final Cursors cursors;
    private final DeadLetters deadLetters;
    private final Topics topics;
    private final Limits limits;
    private final Clock clock;

    public Intake(
            Database database,
            Spill spill,
            TransactionRecords transactions,
            SourceStates states,
            Cursors cursors,
            DeadLetters deadLetters,
            Topics topics,
            Limits limits,
            Clock clock) {
        this.database = database;
        this.spill = spill;
        this.transactions = transactions;
        this.states = states;
        this.cursors = cursors;
        this.deadLetters = deadLetters;
        this.topics = topics;
        this.limits = limits;
        this.clock = clock;
    }

    /**
     * One poll's records, decoded.
     *
     * @param polledTo where the consumer is now, which is past any markers of Kafka's transactions
     * @param decodedTo as far as the records were decoded
     * @param behind whether many more records are waiting in Kafka
     * @param bytes that the events take
     */
    record Poll(
            List<Decoded> decoded,
            Map<KafkaPartition, Long> polledTo,
            Map<KafkaPartition, Long> decodedTo,
            Map<String, TopicDescription> topics,
            boolean behind,
            long bytes) {
        /** Whether there is cause and room to decode the next poll while this one is written. */
        boolean mayBeWrittenBehind() {
            return behind && bytes <= POLL_BYTES / 2;
        }
    }

    Poll decode(
            Source source,
            List<ConsumerRecord<byte[], byte[]>> records,
            Map<KafkaPartition, Long> polledTo,
            boolean behind) {
        List<Decoded> decoded = new ArrayList<>();
        Map<KafkaPartition, Long> reached = new HashMap<>(polledTo);
        RecordDecoder decoder = new RecordDecoder(source, limits);
        for (ConsumerRecord<byte[], byte[]> record : records) {
            if (decoder.bytes() >= POLL_BYTES) {
                reached.merge(new KafkaPartition(record.topic(), record.partition()), record.offset(), Math::min);
            } else {
                decoded.add(decoder.decode(record));
            }
        }
        // Asked after the records were fetched: if a topic is still the same one now, they came from it.
        return new Poll(
                decoded,
                polledTo,
                reached,
                topics.describe(
                        polledTo.keySet().stream().map(KafkaPartition::topic).collect(Collectors.toSet())),
                behind,
                decoder.bytes());
    }

    /**
     * Stores the records, if the cursors are where the consumer began reading them.
     *
     * @param from where the consumer believed each cursor to be; no entry where it believed there was none
     */
    Stored store(Source source, Poll poll, Map<KafkaPartition, Long> from, Publisher publisher) {
        List<Decoded> decoded = poll.decoded();
        Map<KafkaPartition, Long> polledTo = poll.polledTo();
        Map<String, TopicDescription> described = poll.topics();
        Map<KafkaPartition, Long> beginnings = topics.beginnings(decoded.stream()
                .map(record -> record.place().kafkaPartition())
                .filter(partition -> !from.containsKey(partition))
                .collect(Collectors.toSet()));
        if (!source.isConnected()) {
            warnOfExpiredStarts(decoded, beginnings);
        }
        return publisher.take(!decoded.isEmpty(), poll.behind(), destination -> {
            Map<KafkaPartition, Long> reached = new HashMap<>(poll.decodedTo());
            // A listener that waits for a lock must come back to poll.
            database.execute("SET LOCAL lock_timeout = '5s'");
            boolean reading = states.held(source).reads();
            List<KafkaCursor> stored = new ArrayList<>(cursors.findBySourceId(source.id()));
            Map<KafkaPartition, Long> offsets = offsets(stored);
            Halt broken = reading ? checkTopics(source, described, stored) : null;
            if (!reading
                    || broken != null
                    || polledTo.keySet().stream()
                            .anyMatch(partition -> !Objects.equals(from.get(partition), offsets.get(partition)))) {
                return new Stored(stored, false, reading, broken);
            }
            List<Received> events = new ArrayList<>();
            Halt halt = upToFirstHalt(source, decoded, events, reached);
            if (source.options().transactionTopic() != null && !events.isEmpty()) {
                new MendedRows(deadLetters.openRecords(source))
                        .release(
                                events, earlier(source), () -> states.of(source).progress())
                        .forEach(place -> deadLetters.noteResent(source, place));
            }
            reached.keySet().stream()
                    .filter(partition -> !offsets.containsKey(partition))
                    .forEach(partition -> stored.add(newCursor(source, partition, described)));
            noteRecords(decoded, stored, offsets, beginnings, reached);
            destination.accept(place(source, events, reached, stored));
            return new Stored(stored, halt == null && reached.equals(polledTo), true, halt);
        });
    }

    /** For a listener with nothing to store. */
    Stored look(Source source, Collection<String> topicsToCheck) {
        boolean reading = states.of(source).reads();
        List<KafkaCursor> stored = cursors.findBySourceId(source.id());
        return new Stored(
                stored,
                true,
                reading,
                reading && !topicsToCheck.isEmpty()
                        ? checkTopics(source, topics.describe(topicsToCheck), stored)
                        : null);
    }

    /** The first records that are read of a partition may not be its first. A later snapshot or a load ends the warning. */
    private static void warnOfExpiredStarts(List<Decoded> decoded, Map<KafkaPartition, Long> beginnings) {
        Set<TableName> warned = new HashSet<>();
        for (Decoded record : decoded) {
            if (beginnings.getOrDefault(record.place().kafkaPartition(), 0L) > 0) {
                record.events()
                        .replaceAll(received -> received.event() instanceof Event.Changes event
                                        && !event.changes().isEmpty()
                                        && event.changes().get(0) instanceof RowChange row
                                        && warned.add(row.table())
                                ? received.as(event.and(new TableChange.Warning(
                                        row.table(),
                                        DoubtCode.START_EXPIRED.of(
                                                record.place().topic()))))
                                : received);
            }
        }
    }

    /** Keeps with each cursor the last gap in the offsets, which compaction may have left, and the last record's leader epoch. */
    private void noteRecords(
            List<Decoded> decoded,
            List<KafkaCursor> stored,
            Map<KafkaPartition, Long> from,
            Map<KafkaPartition, Long> beginnings,
            Map<KafkaPartition, Long> reached) {
        Map<KafkaPartition, KafkaCursor> byPartition =
                stored.stream().collect(Collectors.toMap(KafkaCursor::partition, Function.identity()));
        Map<KafkaPartition, Long> expected = new HashMap<>(from);
        expected.putAll(beginnings);
        Set<KafkaPartition> begun = new HashSet<>();
        BiConsumer<KafkaCursor, Long> noteGap = (cursor, sentAt) -> cursor.write(
                begun.contains(cursor.partition())
                        ? cursor.read().withLaterGap(sentAt)
                        : cursor.read().withGap(sentAt));
        for (Decoded record : decoded) {
            KafkaPartition partition = record.place().kafkaPartition();
            KafkaCursor cursor = byPartition.get(partition);
            if (cursor != null && record.place().offset() < reached.getOrDefault(partition, 0L)) {
                if (record.place().offset()
                        > requireNonNull(expected.put(partition, record.place().offset() + 1))) {
                    noteGap.accept(cursor, record.producedAt());
                }
                begun.add(partition);
                cursor.writeLeaderEpoch(record.leaderEpoch().orElse(null));
            }
        }
        // Past the last record lie removed records, or markers of Kafka's transactions, which may be of a later epoch.
        for (KafkaCursor cursor : stored) {
            if (reached.getOrDefault(cursor.partition(), 0L)
                    > expected.getOrDefault(cursor.partition(), Long.MAX_VALUE)) {
                noteGap.accept(cursor, clock.millis());
                cursor.writeLeaderEpoch(null);
            }
        }
    }

    /** Gathers the events before the first record that halts the source, and takes the offsets back to there. */
    private @Nullable Halt upToFirstHalt(
            Source source, List<Decoded> decoded, List<Received> events, Map<KafkaPartition, Long> reached) {
        Halt halt = null;
        for (Decoded record : decoded) {
            Unreadable unreadable = record.unreadable();
            if (halt == null && unreadable != null) {
                halt = deadLetters
                        .passOver(source, unreadable.halt(), unreadable.record())
                        .orElse(null);
            }
            if (halt == null) {
                events.addAll(record.events());
            } else {
                reached.merge(record.place().kafkaPartition(), record.place().offset(), Math::min);
            }
        }
        return halt;
    }

    private Placement place(
            Source source, List<Received> events, Map<KafkaPartition, Long> reached, List<KafkaCursor> stored) {
        Map<KafkaPartition, Cursor> moved = new HashMap<>();
        stored.stream()
                .filter(cursor -> reached.containsKey(cursor.partition()))
                .forEach(cursor -> moved.put(
                        cursor.partition(), cursor.read().at(requireNonNull(reached.get(cursor.partition())))));
        Placement placement = new Placement(earlier(source), moved);
        source.ordering().place(events, placement);
        stored.forEach(cursor -> cursor.write(placement.cursors().getOrDefault(cursor.partition(), cursor.read())));
        // The cursors first: their versions stop a listener that has lost its partitions before it writes much.
        cursors.flush();
        transactions.store(source, placement.transactions().values());
        return placement;
    }

    Placement.Earlier earlier(Source source) {
        Supplier<Turn> turns = spill.turns();
        return new Placement.Earlier() {
            @Override
            public Turn nextTurn() {
                return turns.get();
            }

            @Override
            public Set<String> withWaitingEvents(Collection<String> ids) {
                return spill.withWaitingEvents(source, ids);
            }

            @Override
            public Map<String, Transaction> transactions(Collection<String> ids) {
                return transactions.lock(source, ids);
            }
        };
    }

    private KafkaCursor newCursor(Source source, KafkaPartition partition, Map<String, TopicDescription> described) {
        TopicDescription topic = described.get(partition.topic());
        if (topic == null) {
            throw new FreshetException(
                    ErrorCode.UNAVAILABLE, "Not every broker knows the topic " + partition.topic() + " yet.");
        }
        return cursors.save(
                new KafkaCursor(source.id(), partition, topic.topicId().toString()));
    }

    private static @Nullable Halt checkTopics(
            Source source, Map<String, TopicDescription> described, List<KafkaCursor> stored) {
        TopicDescription ends =
                described.get(requireNonNullElse(source.options().transactionTopic(), ""));
        if (ends != null && ends.partitions().size() > 1) {
            return Halt.ofStream(
                    "The transaction topic " + ends.name()
                            + " has more than one partition, so the order of commits is lost. Make it anew with one, and reset the source.",
                    null);
        }
        return stored.stream()
                .filter(cursor ->
                        cursor.isOfEarlier(described.get(cursor.partition().topic())))
                .map(cursor -> Halt.ofStream(
                        "The topic was deleted and made anew, so records may be lost. Reset the source, or skip to read the new topic from its beginning.",
                        new KafkaPlace(
                                cursor.partition().topic(),
                                cursor.partition().number(),
                                cursor.read().nextOffset())))
                .findFirst()
                .orElse(null);
    }

    private static Map<KafkaPartition, Long> offsets(List<KafkaCursor> stored) {
        return stored.stream()
                .collect(Collectors.toMap(
                        KafkaCursor::partition, cursor -> cursor.read().nextOffset()));
    }
}
