package dev.freshet.source.kafka;

import dev.freshet.event.Position;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.order.Cursor;
import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import dev.freshet.source.order.Unpublished;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.spill.TransactionRecords;
import java.sql.Statement;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** Answers an ordering's questions for one decision, from PostgreSQL and from Kafka. */
final class KafkaFacts implements Facts {
    private final Source source;
    private final SourceTopics topics;
    private final TransactionRecords transactions;
    private final Unpublished events;
    private final Supplier<List<Table>> tables;

    KafkaFacts(
            Source source,
            SourceStore store,
            SourceTopics topics,
            TransactionRecords transactions,
            Unpublished events) {
        this.source = source;
        this.topics = topics;
        this.transactions = transactions;
        this.events = events;
        this.tables = SingletonSupplier.of(
                () -> store.mirrors().stream().map(KafkaFacts::describe).toList());
    }

    /** Returns what an ordering needs to know of a mirror. */
    private static Table describe(Mirror mirror) {
        Set<TableName> leaves = mirror.partitions().stream()
                .flatMap(partition -> Stream.ofNullable(partition.leaf()))
                .collect(Collectors.toSet());
        return new Table(mirror.name(), leaves, new Coverage(mirror.loadedAt(), mirror.snapshot()));
    }

    @Override
    public long nowMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    @Override
    public Set<String> topics() {
        return topics.names();
    }

    @Override
    public List<KafkaPartition> partitions() {
        return topics.partitions();
    }

    @Override
    public Map<KafkaPartition, Long> ends(Collection<KafkaPartition> partitions) {
        return topics.filledEnds(partitions);
    }

    @Override
    public Map<KafkaPartition, Cursor> cursors() {
        return topics.cursors();
    }

    @Override
    public List<Table> tables() {
        return tables.get();
    }

    @Override
    public Optional<Turns> oldestTurns(Turn below, int most) {
        return events.oldestTurns(below, most);
    }

    @Override
    public Optional<Turn> firstTurn() {
        return events.firstTurn();
    }

    @Override
    public Optional<Waiting> anyWaiting() {
        return events.anyWaiting();
    }

    @Override
    public List<Statement> statements(int most) {
        return events.statements(most);
    }

    @Override
    public List<Summary> summarize(List<Transaction> among, Function<Transaction, Set<String>> notAwaited) {
        return events.summarize(among, notAwaited);
    }

    @Override
    public List<Transaction> endedAfter(@Nullable Position position, int most) {
        return transactions.endedAfter(source, position, most);
    }

    @Override
    public List<Transaction> withEventsUpTo(Position position) {
        return transactions.endedUpTo(source, position, events.waitingTransactions());
    }

    @Override
    public List<Transaction> withoutEnd() {
        return transactions.withoutEnd(source);
    }

    @Override
    public @Nullable Position lastEnd() {
        return transactions.lastEnded(source).map(Transaction::position).orElse(null);
    }
}
