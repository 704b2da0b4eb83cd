package dev.freshet.source.order;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Position;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the oldest Debezium transactions, as far as each is whole.
 *
 * <p>A count can deceive. A connector sends the rows 1 and 2 of three, and restarts. It sends BEGIN again, then the rows 2 and 3 as 1
 * and 2, and an END that counts two. So a repeated transaction also waits until all that the connector had sent is stored. Its rows are
 * then put in the order of their own positions, and copies are told by their content.
 */
final class WholeTransactions {
    private static final Duration RESTART_GRACE = Duration.ofSeconds(1);

    private final ReadMark beforeFirst;
    private final ReadMark afterRestart;
    private final ReadMark afterRenumbering;
    private final ReadMark beforeEnd;
    private @Nullable Position first;

    WholeTransactions(String transactionTopic) {
        this.beforeFirst = new ReadMark(Duration.ZERO, transactionTopic);
        this.afterRestart = new ReadMark(RESTART_GRACE, transactionTopic);
        // Telling its copies apart takes every BEGIN, so this one waits for the transaction topic too.
        this.afterRenumbering = new ReadMark(RESTART_GRACE, null);
        this.beforeEnd = new ReadMark(Duration.ZERO, transactionTopic);
    }

    /** A whole transaction, with what the spill holds of it. */
    private record Counted(Transaction transaction, Facts.Held held, long missing, boolean eventsLost) {
        /** The record that would have shown it may be one that was skipped. Two events at one position are then reason enough. */
        boolean isRenumbered() {
            return held.renumbered() || (eventsLost && held.sharesPositions() && transaction.hasSourcePosition());
        }

        boolean isDoubtful() {
            return transaction.repeated() || held.renumbered() || missing > 0;
        }

        /** Its events are told apart in another way, or use up the allowance for lost ones. */
        boolean goesAlone() {
            return isRenumbered() || missing > 0;
        }
    }

    /** Transactions that can be published together. */
    static final class Chosen {
        private final List<Counted> counted;
        private final Subscription subscription;

        private Chosen(List<Counted> counted, Subscription subscription) {
            this.counted = counted;
            this.subscription = subscription;
        }

        int size() {
            return counted.size();
        }

        void publish(Progress progress, IncrementalRows incremental, Decision decision) {
            List<Transaction> all = counted.stream().map(Counted::transaction).toList();
            boolean renumbered = counted.get(0).isRenumbered();
            Selection selection = renumbered ? new Selection.Renumbered(all.get(0)) : new Selection.Transactions(all);
            Predicate<SpilledEvent> isCopy = renumbered ? new CopiesByContent(all.get(0)) : new CopiesByOrdinal();
            Map<String, Transaction> byId =
                    all.stream().collect(Collectors.toMap(Transaction::id, Function.identity()));
            decision.add(steps -> steps.publish(selection, (event, verdicts) -> {
                Transaction of = requireNonNull(byId.get(event.transaction()));
                if (!isCopy.test(event)) {
                    incremental.noteRemovals(event);
                    Markers.in(event).forEach(progress::reach);
                    verdicts.apply(event, of.hasSourcePosition() ? of.position() : event.position());
                }
            }));
            settle(decision);
            progress.published = all.get(all.size() - 1).position();
            progress.lostEvents = (int)
                    Math.max(0, progress.lostEvents - Math.max(0, counted.get(0).missing()));
            all.forEach(
                    transaction -> progress.committedAt = Math.max(progress.committedAt, transaction.committedAt()));
            if (all.stream().anyMatch(transaction -> transaction.counts().messages() > 0)
                    && !subscription.hasMessages()) {
                progress.warn(
                        "A transaction held logical messages, and the source does not subscribe to the message topic: partition DDL and column changes are missed.");
            }
        }

        /** A transaction stays known where rows of it may still come, or where only its id would tell a replay. */
        private void settle(Decision decision) {
            List<Transaction> kept = new ArrayList<>();
            List<Transaction> forgotten = new ArrayList<>();
            for (Counted each : counted) {
                Transaction transaction = each.transaction();
                if (transaction.hasSourcePosition() && each.isDoubtful()) {
                    kept.add(transaction.publishedUpTo(
                            requireNonNullElse(each.held().lastChange(), new Position.Plain(0))));
                } else if (transaction.hasSourcePosition() && !subscription.hasLoadedTable(transaction)) {
                    forgotten.add(transaction);
                }
            }
            decision.add(steps -> steps.keep(kept));
            decision.add(steps -> steps.forget(forgotten));
        }
    }

    Optional<Chosen> among(
            List<Transaction> ended, Subscription subscription, Progress progress, Facts facts, Decision decision) {
        if (progress.published == null && !isFirstRead(ended.get(0), facts)) {
            decision.lookAgain(Decision.Pace.SHORTLY);
            return Optional.empty();
        }
        List<Counted> whole = new ArrayList<>();
        boolean waited = false;
        for (Counted next : count(aboutOnePublish(ended, subscription), subscription, progress, facts)) {
            if (next.missing() > progress.lostEvents) {
                break;
            }
            Optional<ReadMark> mark = markFor(next);
            if (mark.isPresent() && !mark.get().isPassedFor(next.transaction(), ended.get(ended.size() - 1), facts)) {
                decision.lookAgain(Decision.Pace.SHORTLY);
                break;
            }
            waited |= mark.isPresent();
            whole.add(next);
        }
        // The rows that a mark waited for may have been stored after they were counted.
        List<Counted> counted = waited
                ? count(facts.endedAfter(progress.published, whole.size()), subscription, progress, facts)
                : whole;
        if (!counted.isEmpty() && counted.get(0).isRenumbered() && !whole.get(0).isRenumbered()) {
            decision.lookAgain(Decision.Pace.SHORTLY);
            return Optional.empty();
        }
        int together =
                (int) counted.stream().takeWhile(each -> !each.goesAlone()).count();
        return counted.isEmpty()
                ? Optional.empty()
                : Optional.of(new Chosen(counted.subList(0, Math.max(1, together)), subscription));
    }

    /** A snapshot that has not been read at all may lie before the very first transaction. */
    private boolean isFirstRead(Transaction transaction, Facts facts) {
        if (!transaction.position().equals(first)) {
            // The source may have been reset, with new topics.
            first = transaction.position();
            afterRestart.lift();
            afterRenumbering.lift();
            beforeEnd.lift();
        }
        return beforeFirst.isPassed(transaction.position(), null, facts);
    }

    private Optional<ReadMark> markFor(Counted counted) {
        if (counted.isDoubtful()) {
            return Optional.of(counted.isRenumbered() ? afterRenumbering : afterRestart);
        }
        // An incremental snapshot's row is sent, and then its partition is dropped.
        // Read in the other order, the row would come back.
        boolean removes = counted.held().removesRows();
        // Rows 1 and 2 and an END are sent. The connector restarts, and sends row 2 as 1, on another Kafka partition.
        // Read before the first row 1 and before the second BEGIN, it fills the count. Only its position gives it away.
        boolean mayHoldCopy =
                counted.held().sharesPositions() && counted.transaction().hasSourcePosition();
        return removes || mayHoldCopy ? Optional.of(beforeEnd) : Optional.empty();
    }

    private static List<Transaction> aboutOnePublish(List<Transaction> ended, Subscription subscription) {
        int size = 0;
        for (long events = 0; size < ended.size() && events < Ordering.EVENTS_AT_ONCE; size++) {
            events += subscription.awaitedEvents(ended.get(size));
        }
        return ended.subList(0, size);
    }

    /** A table is loaded past a transaction that has a row of it and one of another. Counted, its row would stand in for the other's. */
    private static List<Counted> count(
            List<Transaction> transactions, Subscription subscription, Progress progress, Facts facts) {
        List<Facts.Held> held = facts.held(transactions, subscription::notAwaited);
        return IntStream.range(0, held.size())
                .mapToObj(at -> new Counted(
                        transactions.get(at),
                        held.get(at),
                        subscription.awaitedEvents(transactions.get(at))
                                - held.get(at).events(),
                        progress.lostEvents > 0))
                .toList();
    }

    private static final class CopiesByOrdinal implements Predicate<SpilledEvent> {
        private @Nullable SpilledEvent last;

        @Override
        public boolean test(SpilledEvent event) {
            boolean copy = last != null
                    && last.ordinal() == event.ordinal()
                    && Objects.equals(last.transaction(), event.transaction());
            last = event;
            return copy;
        }
    }
}
