package dev.freshet.source.kafka.debezium;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.Position;
import dev.freshet.source.kafka.order.Compaction;
import dev.freshet.source.kafka.order.Cursor;
import dev.freshet.source.kafka.order.EndOffsetsMark;
import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.order.StoredEvents;
import dev.freshet.source.order.Transaction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the oldest Debezium transactions, as far as each is whole.
 *
 * <p>A count can deceive. A connector sends the rows 1 and 2 of three, and restarts. It sends BEGIN again, then the rows 2 and 3 as 1
 * and 2, and an END that counts two. So a repeated transaction also waits until all that the connector had sent is stored. Its rows are
 * then put in the order of their own positions, and duplicates are told by their content.
 */
final class WholeTransactions {
    private static final Duration RESTART_GRACE = Duration.ofSeconds(1);

    /** For a truncate that was sent before an END, to another broker. */
    private static final Duration STATEMENT_GRACE = Duration.ofMillis(30);

    private final EndOffsetsMark beforeFirst;
    private final EndOffsetsMark afterRestart;
    private final EndOffsetsMark afterRenumbering;
    private final EndOffsetsMark beforeEnd;
    private final EndOffsetsMark afterStatements;
    private @Nullable Position first;

    WholeTransactions(String transactionTopic) {
        this.beforeFirst = new EndOffsetsMark(Duration.ZERO, transactionTopic);
        this.afterRestart = new EndOffsetsMark(RESTART_GRACE, transactionTopic);
        // Telling its duplicates apart takes every BEGIN, so this one waits for the transaction topic too.
        this.afterRenumbering = new EndOffsetsMark(RESTART_GRACE, null);
        this.beforeEnd = new EndOffsetsMark(Duration.ZERO, transactionTopic);
        this.afterStatements = new EndOffsetsMark(STATEMENT_GRACE, transactionTopic);
    }

    /** A whole transaction, with what the spill holds of it. */
    record Counted(
            Transaction transaction, StoredEvents.Summary held, long missing, boolean eventsLost, boolean compacted) {
        /** Returns how many of its events must have been lost, if it is to be published now. */
        long lost() {
            return compacted ? 0 : Math.max(0, missing);
        }
        /** Returns whether a restarted connector has numbered its events anew. After a skipped record, two events at one position are reason enough. */
        boolean isRenumbered() {
            return (held.renumbered() && !isMoved())
                    || (eventsLost && held.sharesPositions() && transaction.hasSourcePosition());
        }

        /** Returns whether it was sent again from another MySQL server, so that only the ordinals tell its duplicates. */
        boolean isMoved() {
            return held.moved() && !transaction.hasSourcePosition();
        }

        /** Returns whether its count cannot be trusted, because it was repeated or renumbered, or lacks events. */
        boolean isDoubtful() {
            return transaction.repeated() || held.renumbered() || missing > 0;
        }

        /** Returns whether it must be published by itself, because it is renumbered or uses up the allowance for lost events. */
        boolean goesAlone() {
            return isRenumbered() || lost() > 0;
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

        List<Counted> counted() {
            return counted;
        }

        /** Returns the first so many of the chosen transactions. */
        Chosen first(int size) {
            return new Chosen(counted.subList(0, size), subscription);
        }

        /**
         * Adds to the decision the publishing of these transactions without their duplicates, and moves the progress. With a {@code halt},
         * their rows stop the source instead.
         */
        void publish(Progress progress, IncrementalRows incremental, @Nullable String halt, Decision decision) {
            List<Transaction> all = counted.stream().map(Counted::transaction).toList();
            boolean renumbered = counted.get(0).isRenumbered();
            Selection selection = renumbered ? new Selection.Renumbered(all.get(0)) : new Selection.Transactions(all);
            Predicate<SpilledEvent> isCopy =
                    renumbered ? new DuplicatesByContent(all.get(0)) : new DuplicatesByOrdinal();
            Map<String, Transaction> byId =
                    all.stream().collect(Collectors.toMap(Transaction::id, Function.identity()));
            // One of MySQL's stands where its last row does.
            Map<String, Position> lastChanges = new HashMap<>();
            counted.forEach(each -> Optional.ofNullable(each.held().lastChange())
                    .ifPresent(last -> lastChanges.put(each.transaction().id(), last)));
            Set<String> moved = counted.stream()
                    .filter(Counted::isMoved)
                    .map(each -> each.transaction().id())
                    .collect(Collectors.toSet());
            decision.addStep(steps -> steps.publish(selection, (event, verdicts) -> {
                Transaction of = requireNonNull(byId.get(event.transaction()));
                if (moved.contains(of.id())) {
                    event.changes()
                            .forEach(change ->
                                    verdicts.warn(new OrderDoubt(change.table(), DoubtCode.TRANSACTION_MOVED, true)));
                }
                if (halt != null) {
                    verdicts.halt(event, Coverage.UNREACHED, halt);
                } else if (!isCopy.test(event)) {
                    incremental.noteRemovals(event);
                    event.markers().forEach(progress::noteMarkerReached);
                    verdicts.apply(event, of.hasSourcePosition() ? of.position() : lastChanges.get(of.id()));
                }
            }));
            keepOrForgetRecords(decision);
            progress.advanceTo(all.get(all.size() - 1).position());
            progress.debezium().lostEvents = (int)
                    Math.max(0, progress.debezium().lostEvents - counted.get(0).lost());
            progress.debezium().compactions += counted.stream().anyMatch(Counted::compacted) ? 1 : 0;
            all.forEach(transaction -> progress.noteCommitTime(transaction.committedAt()));
            if (all.stream().anyMatch(transaction -> transaction.counts().messages() > 0)
                    && !subscription.hasMessages()) {
                progress.addDoubt(DoubtCode.SOURCE_MESSAGES_NOT_READ.of());
            }
        }

        /** Has each transaction's record kept if rows of it may still come, or if only its id would tell a replay, and otherwise deleted. */
        private void keepOrForgetRecords(Decision decision) {
            List<Transaction> kept = new ArrayList<>();
            List<Transaction> forgotten = new ArrayList<>();
            for (Counted each : counted) {
                Transaction transaction = each.transaction();
                if (each.compacted()) {
                    // Nothing says which of its rows were published, so one that still comes is taken for new.
                    kept.add(transaction.withLastChange(new Position.Plain(0)));
                } else if (transaction.hasSourcePosition() && each.isDoubtful()) {
                    kept.add(transaction.withLastChange(
                            requireNonNullElse(each.held().lastChange(), new Position.Plain(0))));
                } else if (transaction.hasSourcePosition() && !subscription.hasLoadedTable(transaction)) {
                    forgotten.add(transaction);
                }
            }
            decision.addStep(steps -> steps.keep(kept));
            decision.addStep(steps -> steps.forget(forgotten));
        }
    }

    /** Chooses, from the oldest on, those of the ended transactions that are complete and can be published together. */
    Optional<Chosen> chooseComplete(
            List<Transaction> ended, Subscription subscription, Progress progress, Facts facts, Decision decision) {
        if (progress.published() == null && !isFirstRead(ended.get(0), facts)) {
            decision.decideAgain(Decision.Pace.SHORTLY);
            return Optional.empty();
        }
        List<Counted> whole = new ArrayList<>();
        boolean waited = false;
        for (Counted next : count(firstOfAboutOnePublish(ended, subscription), subscription, progress, facts)) {
            if (next.lost() > progress.debezium().lostEvents) {
                break;
            }
            Optional<EndOffsetsMark> mark = markFor(next);
            if (mark.isPresent()
                    && !mark.get()
                            .isPassedFor(next.transaction(), ended.get(ended.size() - 1), next.compacted(), facts)) {
                decision.decideAgain(Decision.Pace.SHORTLY);
                break;
            }
            waited |= mark.isPresent();
            whole.add(next);
        }
        // The rows that a mark waited for may have been stored after they were counted.
        List<Counted> counted = waited
                ? count(facts.endedAfter(progress.published(), whole.size()), subscription, progress, facts)
                : whole;
        if (!counted.isEmpty() && counted.get(0).isRenumbered() && !whole.get(0).isRenumbered()) {
            decision.decideAgain(Decision.Pace.SHORTLY);
            return Optional.empty();
        }
        int together =
                (int) counted.stream().takeWhile(each -> !each.goesAlone()).count();
        return counted.isEmpty()
                ? Optional.empty()
                : Optional.of(new Chosen(counted.subList(0, Math.max(1, together)), subscription));
    }

    /** Returns whether all that Kafka held when the very first transaction came is stored. An unread snapshot may lie before that one. */
    private boolean isFirstRead(Transaction transaction, Facts facts) {
        if (!transaction.position().equals(first)) {
            // The source may have been reset, with new topics.
            first = transaction.position();
            afterRestart.clear();
            afterRenumbering.clear();
            beforeEnd.clear();
            afterStatements.clear();
        }
        return beforeFirst.isPassed(transaction.position(), null, facts);
    }

    /** Returns the end offsets that must be reached before a transaction's count can be trusted, if there are any. */
    private Optional<EndOffsetsMark> markFor(Counted counted) {
        if (counted.isDoubtful()) {
            return Optional.of(counted.isRenumbered() ? afterRenumbering : afterRestart);
        }
        if (!counted.transaction().hasSourcePosition()) {
            // No END of MySQL's counts a statement, so one that came before it may lie unread in any topic.
            return Optional.of(afterStatements);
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

    /** Returns the first of these transactions, as many as have about the events of one publish. */
    private static List<Transaction> firstOfAboutOnePublish(List<Transaction> ended, Subscription subscription) {
        int size = 0;
        for (long events = 0; size < ended.size() && events < Decision.EVENTS_AT_ONCE; size++) {
            events += subscription.awaitedEvents(ended.get(size));
        }
        return ended.subList(0, size);
    }

    /**
     * Compares each transaction's stored events with its END's count. Rows of a table that was loaded past it are left out, or they would
     * stand in for another table's.
     */
    private static List<Counted> count(
            List<Transaction> transactions, Subscription subscription, Progress progress, Facts facts) {
        List<StoredEvents.Summary> held = facts.summarize(transactions, subscription::notAwaited);
        Map<KafkaPartition, Cursor> cursors = Map.of();
        List<Counted> counted = new ArrayList<>();
        for (int at = 0; at < held.size(); at++) {
            Transaction transaction = transactions.get(at);
            long missing =
                    subscription.awaitedEvents(transaction) - held.get(at).events();
            cursors = missing > 0 && cursors.isEmpty() ? facts.cursors() : cursors;
            boolean compacted =
                    missing > 0 && Compaction.mayHaveRemovedRowsOf(transaction, subscription.topics(), cursors);
            counted.add(new Counted(transaction, held.get(at), missing, progress.debezium().lostEvents > 0, compacted));
        }
        return counted;
    }

    private static final class DuplicatesByOrdinal implements Predicate<SpilledEvent> {
        private @Nullable SpilledEvent last;

        /** Returns whether an event has the transaction and the ordinal of the one before it. */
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
