package dev.freshet.source.kafka;

import static java.util.Objects.requireNonNull;

import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.kafka.arrival.ArrivalOrder;
import dev.freshet.source.kafka.debezium.CountedTransactions;
import dev.freshet.source.kafka.order.Cursor;
import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.kafka.order.Ordering;
import dev.freshet.source.kafka.ticdc.Watermarks;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Unpublished;
import dev.freshet.source.parts.ChangeStream;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.parts.SourceWaits;
import dev.freshet.source.parts.StreamCleanup;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.TransactionRecords;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** The stream of a source that reads Kafka. It picks the ordering that suits the source's format, and answers that ordering's questions. */
@PerSource(ChangeOrigin.KafkaTopics.class)
final class KafkaStream implements ChangeStream {
    /** Deletes the cursors of a source that is reset or detached. */
    @Component
    @RequiredArgsConstructor
    static final class Cleanup implements StreamCleanup {
        private final Cursors cursors;

        @Override
        public void forgetPositions(int sourceId) {
            cursors.deleteAll(cursors.findBySourceId(sourceId));
        }
    }

    final Ordering ordering;
    private final Source source;
    private final SourceStore store;
    private final SourceTopics topics;
    private final SourceWaits waits;
    private final LostRecords lostRecords;
    private final Spill spill;
    private final TransactionRecords transactions;
    private final DeadLetters deadLetters;

    KafkaStream(
            Source source,
            ChangeOrigin.KafkaTopics configured,
            SourceStore store,
            SourceTopics topics,
            SourceWaits waits,
            LostRecords lostRecords,
            Spill spill,
            TransactionRecords transactions,
            DeadLetters deadLetters) {
        this.ordering = chooseOrdering(source, configured);
        this.source = source;
        this.store = store;
        this.topics = topics;
        this.waits = waits;
        this.lostRecords = lostRecords;
        this.spill = spill;
        this.transactions = transactions;
        this.deadLetters = deadLetters;
    }

    private static Ordering chooseOrdering(Source source, ChangeOrigin.KafkaTopics topics) {
        if (topics.transactionTopic() != null) {
            return new CountedTransactions(source.tables(), topics.transactionTopic(), topics::subscribes);
        }
        return topics.watermarks()
                ? new Watermarks()
                : new ArrivalOrder(
                        switch (requireNonNull(source.options().format())) {
                            case FRESHET_JSON -> ArrivalOrder.Marks.COMMITS;
                            case CANAL_JSON -> ArrivalOrder.Marks.COMMIT_POSITIONS;
                            default ->
                                source.options().envelope() == SourceOptions.Envelope.FLAT
                                        ? ArrivalOrder.Marks.UNWRAPPED
                                        : ArrivalOrder.Marks.NOTHING;
                        });
    }

    @Override
    public Decision decide(Progress progress, Unpublished events, Decision.Scope scope) {
        return ordering.decide(progress, new KafkaFacts(source, store, topics, transactions, events), scope);
    }

    /** Returns the answers to the ordering's questions about the events in the spill. */
    Facts facts() {
        return new KafkaFacts(source, store, topics, transactions, spill.of(source));
    }

    @Override
    public Optional<String> waitingFor(Progress progress) {
        return ordering.waitingFor(progress, facts());
    }

    @Override
    public boolean keepsOrderAcrossTables() {
        return topics.cursors().size() <= 1;
    }

    @Override
    public boolean awaitStored() {
        Map<KafkaPartition, Long> ends = topics.filledEnds(topics.partitions());
        waits.until(() -> {
            Map<KafkaPartition, Cursor> stored = topics.cursors();
            return ends.entrySet().stream()
                    .allMatch(end ->
                            stored.getOrDefault(end.getKey(), Cursor.START).nextOffset() >= end.getValue());
        });
        return true;
    }

    @Override
    public Supplier<Lag> measureLag() {
        return topics.measureLag();
    }

    @Override
    public Status status(SourceStates.State state) {
        return new Status(null, List.of(), List.of());
    }

    @Override
    public void skip(Halt halt) {
        KafkaPlace place = halt.place();
        if (place == null) {
            throw Halt.nothingToSkip(source);
        }
        store.changeProgress(progress -> {
            if (LostRecords.isLoss(halt)) {
                lostRecords.skipLostRecords(halt, progress);
                return;
            }
            deadLetters.add(source, halt);
            if (!halt.stored()) {
                ordering.afterSkip(place, progress, facts())
                        .ifPresent(ended -> transactions.store(source, List.of(ended)));
            }
        });
    }
}
