package dev.freshet.source.order;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.order.Placement.Placed;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The events of one batch, in memory. It counts and sorts them as the spill would, so that complete transactions need never be written there. */
public final class MemorySpill implements Unpublished {
    private static final Comparator<Placed> BY_ORDINAL = Comparator.comparingLong(Placed::ordinal);
    private static final Comparator<Placed> BY_TURN =
            Comparator.comparingLong(MemorySpill::turnOf).thenComparing(BY_ORDINAL);
    private static final Comparator<Placed> BY_POSITION =
            Comparator.comparingLong(row -> positionOf(row).orElse(Long.MAX_VALUE));
    private static final Comparator<Placed> BY_SENDING =
            Comparator.comparingLong(row -> row.received().producedAt());
    private static final Comparator<Placed> BY_OFFSET =
            Comparator.comparingLong(row -> row.received().place().offset());

    private final List<Placed> withTurn = new ArrayList<>();
    /** By transaction. No list is empty. */
    private final Map<String, List<Placed>> waiting = new LinkedHashMap<>();

    /** Adds a batch's events, and ends or drops the waiting transactions that the batch has finished. */
    public void store(Placement placement) {
        for (Placement.Ending ending : placement.endings()) {
            removeEvents(ending.transaction())
                    .filter(row -> ending.turn() != null)
                    .forEach(row -> add(new Placed(row.received(), ending.turn(), row.ordinal(), row.transaction())));
        }
        placement.events().forEach(this::add);
    }

    public void add(Placed row) {
        (row.turn() != null
                        ? withTurn
                        : waiting.computeIfAbsent(requireNonNull(row.transaction()), first -> new ArrayList<>()))
                .add(row);
    }

    public List<Placed> events() {
        return Stream.concat(withTurn.stream(), waiting.values().stream().flatMap(List::stream))
                .toList();
    }

    @Override
    public Optional<StoredEvents.Turns> oldestTurns(Turn below, int most) {
        long[] turns = withTurn.stream()
                .mapToLong(MemorySpill::turnOf)
                .filter(turn -> turn < below.value())
                .sorted()
                .distinct()
                .toArray();
        if (turns.length == 0) {
            return Optional.empty();
        }
        long last = turns[Math.min(most, turns.length) - 1];
        return Optional.of(new StoredEvents.Turns(
                new Turn(last),
                turns.length > most,
                withTurn.stream().anyMatch(row -> turnOf(row) <= last && row.isOfSnapshot())));
    }

    @Override
    public Optional<StoredEvents.Waiting> anyWaiting() {
        return waiting.entrySet().stream()
                .findFirst()
                .map(first -> new StoredEvents.Waiting(
                        first.getKey(), first.getValue().get(0).received().place()));
    }

    @Override
    public List<StoredEvents.Statement> statements(int most) {
        return waiting.getOrDefault(Selection.Statements.WAITING, List.of()).stream()
                .sorted(BY_OFFSET)
                .collect(Collectors.groupingBy(MemorySpill::identityOf, LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(copies -> new StoredEvents.Statement(
                        copies.getKey(),
                        positionOf(Collections.min(copies.getValue(), BY_POSITION))
                                .orElseThrow(),
                        Collections.min(copies.getValue(), BY_ORDINAL).ordinal(),
                        Collections.min(copies.getValue(), BY_SENDING)
                                .received()
                                .producedAt()))
                .sorted(Comparator.comparing(StoredEvents.Statement::sentAt)
                        .thenComparing(StoredEvents.Statement::position))
                .limit(most)
                .toList();
    }

    @Override
    public String waitingTransactions() {
        return "SELECT unnest(" + Sql.array(waiting.keySet()) + ")";
    }

    @Override
    public List<StoredEvents.Summary> summarize(
            List<Transaction> transactions, Function<Transaction, Set<String>> notAwaited) {
        return transactions.stream()
                .map(each -> held(waiting.getOrDefault(each.id(), List.of()), notAwaited.apply(each)))
                .toList();
    }

    /** Summarizes one transaction's events. Those of one ordinal are duplicates, unless the connector has numbered them anew. */
    private static StoredEvents.Summary held(List<Placed> rows, Set<String> notAwaited) {
        long events = 0;
        long previous = -1;
        long last = -1;
        boolean goesBack = false;
        boolean shares = false;
        boolean mixed = false;
        boolean spread = false;
        for (List<Placed> copies : rows.stream()
                .collect(Collectors.groupingBy(Placed::ordinal, TreeMap::new, Collectors.toList()))
                .values()) {
            long low = Long.MAX_VALUE;
            long high = -1;
            boolean awaited = false;
            for (Placed copy : copies) {
                Event.Order order = copy.event().order();
                low = Math.min(low, positionOf(copy).orElse(low));
                high = Math.max(high, positionOf(copy).orElse(high));
                awaited |= order.collection() == null || !notAwaited.contains(order.collection());
                mixed |= !Objects.equals(
                        order.identity(), copies.get(0).event().order().identity());
            }
            boolean placed = high >= 0;
            events += awaited ? 1 : 0;
            goesBack |= placed && low < previous;
            shares |= placed && low == previous;
            spread |= placed && low != high;
            previous = placed ? low : -1;
            last = Math.max(last, high);
        }
        return new StoredEvents.Summary(
                events,
                mixed || spread || goesBack,
                spread && !mixed,
                shares,
                rows.stream().anyMatch(Placed::removesRows),
                last < 0 ? null : new Position.Plain(last));
    }

    @Override
    public long drain(Selection selection, Consumer<SpilledEvent> consumer) {
        List<Placed> taken = selection.accept(new Taking()).toList();
        taken.forEach(row -> consumer.accept(row.toSpilledEvent()));
        return taken.size();
    }

    private final class Taking implements Selection.Visitor<Stream<Placed>> {
        @Override
        public Stream<Placed> arrived(Turn last) {
            return removeEvents(withTurn, row -> turnOf(row) <= last.value()).sorted(BY_TURN);
        }

        @Override
        public Stream<Placed> committed(Turn last) {
            return arrived(last)
                    .sorted(BY_TURN.thenComparing(row -> row.ordinal() < Event.Order.DDL ? identityOf(row) : "")
                            .thenComparing(BY_SENDING)
                            .thenComparing(BY_OFFSET));
        }

        @Override
        public Stream<Placed> transactions(List<Transaction> transactions) {
            return transactions.stream()
                    .flatMap(each -> removeEvents(each.id()).sorted(BY_ORDINAL.thenComparing(BY_SENDING)));
        }

        @Override
        public Stream<Placed> renumbered(Transaction transaction) {
            return removeEvents(transaction.id())
                    .sorted(BY_POSITION
                            .thenComparingLong(
                                    row -> transaction.runAt(row.received().producedAt()))
                            .thenComparing(BY_ORDINAL));
        }

        @Override
        public Stream<Placed> statements(List<String> identities) {
            return identities.stream()
                    .flatMap(identity -> removeEvents(
                                    Selection.Statements.WAITING,
                                    row -> identityOf(row).equals(identity))
                            .sorted(BY_SENDING));
        }

        @Override
        public Stream<Placed> leftovers(List<Transaction> published) {
            return published.stream()
                    .flatMap(each -> removeEvents(
                                    each.id(),
                                    row -> !each.hasSourcePosition()
                                            || positionOf(row).orElse(0)
                                                    <= each.position().value())
                            .sorted(BY_POSITION));
        }
    }

    private Stream<Placed> removeEvents(String transaction) {
        return Stream.ofNullable(waiting.remove(transaction)).flatMap(List::stream);
    }

    private Stream<Placed> removeEvents(String transaction, Predicate<Placed> chosen) {
        Stream<Placed> taken = removeEvents(waiting.getOrDefault(transaction, new ArrayList<>()), chosen);
        waiting.remove(transaction, List.of());
        return taken;
    }

    private static Stream<Placed> removeEvents(List<Placed> rows, Predicate<Placed> chosen) {
        List<Placed> taken = rows.stream().filter(chosen).toList();
        rows.removeIf(chosen);
        return taken.stream();
    }

    /** Takes out the events that meet a condition. */
    void removeIf(Predicate<Placed> chosen) {
        withTurn.removeIf(chosen);
        List.copyOf(waiting.keySet()).forEach(transaction -> removeEvents(transaction, chosen));
    }

    private static long turnOf(Placed row) {
        return requireNonNull(row.turn()).value();
    }

    private static OptionalLong positionOf(Placed row) {
        Position position = row.event().order().position();
        return position == null ? OptionalLong.empty() : OptionalLong.of(position.value());
    }

    private static String identityOf(Placed row) {
        return String.valueOf(row.event().order().identity());
    }
}
