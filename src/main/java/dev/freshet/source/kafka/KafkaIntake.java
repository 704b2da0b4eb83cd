package dev.freshet.source.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.Limits;
import dev.freshet.postgres.Database;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.RecordDecoder.Decoded;
import dev.freshet.source.kafka.RecordDecoder.Unreadable;
import dev.freshet.source.kafka.client.Topics;
import dev.freshet.source.kafka.debezium.ResentRows;
import dev.freshet.source.kafka.order.Cursor;
import dev.freshet.source.kafka.order.PollPlacement;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import dev.freshet.source.parts.PerSource;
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
import lombok.RequiredArgsConstructor;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Stores one poll: its events and the cursors that it moves, in one transaction. */
@PerSource(ChangeOrigin.KafkaTopics.class)
@RequiredArgsConstructor
final class KafkaIntake {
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
            this(KafkaIntake.nextOffsets(stored), new HashMap<>(), whole, reading, halt);
            // A topic that was made anew counts its epochs from 0, and a consumer that has heard of a higher one
            // ignores it.
            stored.stream()
                    .filter(cursor -> reading && halt == null)
                    .forEach(cursor -> cursor.leaderEpoch().ifPresent(epoch -> epochs.put(cursor.partition(), epoch)));
        }

        /** Returns this result with another verdict on whether the poll was stored whole, and another halt. */
        Stored with(boolean allStored, @Nullable Halt found) {
            return new Stored(offsets, epochs, allStored, reading, found);
        }
    }

    private final Source source;
    private final KafkaStream stream;
    private final Publisher publisher;
    private final Database database;
    private final Spill spill;
    private final TransactionRecords transactions;
    private final SourceStates states;
    private final Cursors cursors;
    private final DeadLetters deadLetters;
    private final LostRecords lostRecords;
    private final Topics topics;
    private final Limits limits;
    private final Clock clock;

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

    /** Decodes a poll's records into events, as many as fit the memory budget. */
    Poll decode(List<ConsumerRecord<byte[], byte[]>> records, Map<KafkaPartition, Long> polledTo, boolean behind) {
        List<Decoded> decoded = new ArrayList<>();
        Map<KafkaPartition, Long> reached = new HashMap<>(polledTo);
        RecordDecoder decoder = new RecordDecoder(source, stream.ordering, limits);
        for (ConsumerRecord<byte[], byte[]> record : records) {
            if (decoder.decodedBytes() >= POLL_BYTES) {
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
                decoder.decodedBytes());
    }

    /**
     * Stores a poll's events and moves the cursors in one transaction, if those are still where the consumer began reading.
     *
     * @param from where the consumer believed each cursor to be; no entry where it believed there was none
     */
    Stored store(Poll poll, Map<KafkaPartition, Long> from) {
        List<Decoded> decoded = poll.decoded();
        Map<KafkaPartition, Long> polledTo = poll.polledTo();
        Map<String, TopicDescription> described = poll.topics();
        Map<KafkaPartition, Long> beginnings = topics.beginningOffsets(decoded.stream()
                .map(record -> record.place().kafkaPartition())
                .filter(partition -> !from.containsKey(partition))
                .collect(Collectors.toSet()));
        if (!from.keySet().containsAll(polledTo.keySet())) {
            lostRecords.noteExpiredStarts();
        }
        Stored result = publisher.acceptBatch(!decoded.isEmpty(), poll.behind(), destination -> {
            Map<KafkaPartition, Long> reached = new HashMap<>(poll.decodedTo());
            // A listener that waits for a lock must come back to poll.
            database.execute("SET LOCAL lock_timeout = '5s'");
            boolean reading = states.lockShared(source).reads();
            List<KafkaCursor> stored = new ArrayList<>(cursors.findBySourceId(source.id()));
            Map<KafkaPartition, Long> offsets = nextOffsets(stored);
            Halt broken = reading ? findBrokenTopic(described, stored) : null;
            if (!reading
                    || broken != null
                    || polledTo.keySet().stream()
                            .anyMatch(partition -> !Objects.equals(from.get(partition), offsets.get(partition)))) {
                return new Stored(stored, false, reading, broken);
            }
            List<Received> events = new ArrayList<>();
            Halt halt = upToFirstHalt(decoded, events, reached);
            if (source.options().transactionTopic() != null && !events.isEmpty()) {
                new ResentRows(deadLetters.openRecords(source))
                        .releaseFromTransactions(
                                events, earlierPolls(), () -> states.of(source).progress())
                        .forEach(place -> deadLetters.noteResent(source, place));
            }
            reached.keySet().stream()
                    .filter(partition -> !offsets.containsKey(partition))
                    .forEach(partition -> stored.add(createCursor(partition, described)));
            noteGapsAndEpochs(decoded, stored, offsets, beginnings, reached);
            destination.accept(placeEvents(events, reached, stored));
            return new Stored(stored, halt == null && reached.equals(polledTo), true, halt);
        });
        if (decoded.isEmpty()) {
            // A transaction may be waiting for the cursors alone.
            publisher.wake();
        }
        return result;
    }

    /** Reads the stored cursors and whether the source is running, and checks these topics, for a listener with nothing to store. */
    Stored readCursors(Collection<String> topicsToCheck) {
        boolean reading = states.of(source).reads();
        List<KafkaCursor> stored = cursors.findBySourceId(source.id());
        return new Stored(
                stored,
                true,
                reading,
                reading && !topicsToCheck.isEmpty() ? findBrokenTopic(topics.describe(topicsToCheck), stored) : null);
    }

    /** Keeps with each cursor the last gap in the offsets, which compaction may have left, and the last record's leader epoch. */
    private void noteGapsAndEpochs(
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
        BiConsumer<KafkaCursor, Long> noteGap = (cursor, sentAt) -> cursor.copyFrom(
                begun.contains(cursor.partition())
                        ? cursor.toCursor().withLaterGap(sentAt)
                        : cursor.toCursor().withGap(sentAt));
        for (Decoded record : decoded) {
            KafkaPartition partition = record.place().kafkaPartition();
            KafkaCursor cursor = byPartition.get(partition);
            if (cursor != null && record.place().offset() < reached.getOrDefault(partition, 0L)) {
                if (record.place().offset()
                        > requireNonNull(expected.put(partition, record.place().offset() + 1))) {
                    noteGap.accept(cursor, record.producedAt());
                }
                begun.add(partition);
                cursor.setLeaderEpoch(record.leaderEpoch().orElse(null));
            }
        }
        // Past the last record lie removed records, or markers of Kafka's transactions, which may be of a later epoch.
        for (KafkaCursor cursor : stored) {
            if (reached.getOrDefault(cursor.partition(), 0L)
                    > expected.getOrDefault(cursor.partition(), Long.MAX_VALUE)) {
                noteGap.accept(cursor, clock.millis());
                cursor.setLeaderEpoch(null);
            }
        }
    }

    /** Gathers the events before the first record that halts the source, and takes the offsets back to there. */
    private @Nullable Halt upToFirstHalt(
            List<Decoded> decoded, List<Received> events, Map<KafkaPartition, Long> reached) {
        Halt halt = null;
        for (Decoded record : decoded) {
            Unreadable unreadable = record.unreadable();
            if (halt == null && unreadable != null) {
                halt = deadLetters
                        .deadLetterOrHalt(source, unreadable.halt(), unreadable.record())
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

    /** Has the ordering place a poll's events, and stores the cursors and the transaction records as that leaves them. */
    private PollPlacement placeEvents(
            List<Received> events, Map<KafkaPartition, Long> reached, List<KafkaCursor> stored) {
        Map<KafkaPartition, Cursor> moved = new HashMap<>();
        stored.stream()
                .filter(cursor -> reached.containsKey(cursor.partition()))
                .forEach(cursor -> moved.put(
                        cursor.partition(),
                        cursor.toCursor().withNextOffset(requireNonNull(reached.get(cursor.partition())))));
        PollPlacement placement = new PollPlacement(earlierPolls(), moved);
        stream.ordering.place(events, placement);
        stored.forEach(
                cursor -> cursor.copyFrom(placement.cursors().getOrDefault(cursor.partition(), cursor.toCursor())));
        // The cursors first: their versions stop a listener that has lost its partitions before it writes much.
        cursors.flush();
        transactions.store(source, placement.transactions().values());
        return placement;
    }

    /** Returns what tells the ordering of the turns, events and transactions that earlier polls have stored. */
    private PollPlacement.Earlier earlierPolls() {
        Supplier<Turn> turns = spill.turns();
        return new PollPlacement.Earlier() {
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

    private KafkaCursor createCursor(KafkaPartition partition, Map<String, TopicDescription> described) {
        TopicDescription topic = described.get(partition.topic());
        if (topic == null) {
            throw ErrorCode.UNAVAILABLE.error("Not every broker knows the topic " + partition.topic() + " yet.");
        }
        return cursors.save(
                new KafkaCursor(source.id(), partition, topic.topicId().toString()));
    }

    /** Returns a halt if a topic was deleted and created again, or if the transaction topic has several partitions. */
    private @Nullable Halt findBrokenTopic(Map<String, TopicDescription> described, List<KafkaCursor> stored) {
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
                        cursor.isOfDeletedTopic(described.get(cursor.partition().topic())))
                .map(cursor -> Halt.ofStream(
                        "The topic was deleted and made anew, so records may be lost. Reset the source, or skip to read the new topic from its beginning.",
                        new KafkaPlace(
                                cursor.partition().topic(),
                                cursor.partition().number(),
                                cursor.toCursor().nextOffset())))
                .findFirst()
                .orElse(null);
    }

    private static Map<KafkaPartition, Long> nextOffsets(List<KafkaCursor> stored) {
        return stored.stream()
                .collect(Collectors.toMap(
                        KafkaCursor::partition, cursor -> cursor.toCursor().nextOffset()));
    }
}
