package dev.freshet.source.spill;

import dev.freshet.event.Position;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.Cursor;
import dev.freshet.source.order.Facts;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import dev.freshet.source.order.Unpublished;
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
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/** Answers an ordering's questions, from PostgreSQL and from Kafka. */
@Component
public final class StoredFacts {
    private final Spill spill;
    private final TransactionRecords transactions;
    private final Topics topics;
    private final Cursors cursors;
    private final Mirrors mirrors;

    StoredFacts(Spill spill, TransactionRecords transactions, Topics topics, Cursors cursors, Mirrors mirrors) {
        this.spill = spill;
        this.transactions = transactions;
        this.topics = topics;
        this.cursors = cursors;
        this.mirrors = mirrors;
    }

    public static Coverage coverage(Mirror mirror) {
        return new Coverage(mirror.loadedAt(), mirror.snapshot());
    }

    public Facts of(Source source) {
        return of(source, spill.of(source));
    }

    /** For one decision. */
    public Facts of(Source source, Unpublished events) {
        Supplier<List<Facts.Table>> tables = SingletonSupplier.of(() -> mirrors.ofSource(source.id()).stream()
                .map(mirror -> new Facts.Table(
                        mirror.name(),
                        mirror.partitions().stream()
                                .flatMap(partition -> Stream.ofNullable(partition.leaf()))
                                .collect(Collectors.toSet()),
                        coverage(mirror)))
                .toList());
        return new Facts() {
            @Override
            public long millis() {
                return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
            }

            @Override
            public Set<String> topics() {
                return source.options().topicPattern() == null
                        ? Set.copyOf(source.options().topics())
                        : topics.names(source);
            }

            @Override
            public List<KafkaPartition> partitions() {
                return topics.partitions(source);
            }

            @Override
            public Map<KafkaPartition, Long> ends(Collection<KafkaPartition> partitions) {
                return topics.filledEnds(partitions);
            }

            @Override
            public Map<KafkaPartition, Cursor> cursors() {
                return cursors.of(source);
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
            public List<Transaction> endedAfter(@Nullable Position position, int most) {
                return transactions.endedAfter(source, position, most);
            }

            @Override
            public List<Transaction> withEventsUpTo(Position position) {
                return transactions.endedUpTo(source, position, events.waitingTransactions());
            }

            @Override
            public Optional<Transaction> lastOpen() {
                return transactions.lastOpen(source);
            }

            @Override
            public @Nullable Position lastEnd() {
                return transactions.lastEnded(source).map(Transaction::position).orElse(null);
            }

            @Override
            public List<Held> held(List<Transaction> among, Function<Transaction, Set<String>> notAwaited) {
                return events.held(among, notAwaited);
            }
        };
    }
}
