package dev.freshet.source.kafka.order;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.SnapshotMark;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Review;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.Transaction;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** In each case a snapshot was sent at the time 50, and is finished. */
class SnapshotTrackingTest {
    private static final Transaction BROKEN_OFF = Transaction.unknown("7").withBegin(40);
    private static final Transaction LATER = ended("8", 60);

    private final Progress progress = new Progress(null, Progress.Notes.NONE);

    SnapshotTrackingTest() {
        progress.debezium().snapshot =
                new Progress.SnapshotState(new RowChange.Snapshot(100, 0, true), true, true, List.of(), 50);
    }

    @Test
    void aTransactionFromBeforeTheSnapshotIsDroppedOnceAnyFromAfterItHasEnded() {
        assertThat(dropped(progress, List.of(ended("6", 30), LATER), BROKEN_OFF))
                .containsExactly(BROKEN_OFF);
    }

    @Test
    void aTransactionThatBeganOrBeganAgainAfterTheSnapshotIsAwaited() {
        assertThat(dropped(progress, List.of(LATER), Transaction.unknown("9").withBegin(70), BROKEN_OFF.withBegin(70)))
                .isEmpty();
    }

    /** A blocking snapshot may interrupt a transaction, which then goes on. */
    @Test
    void anEarlierTransactionProvesNothingEvenIfItIsReplayed() {
        assertThat(dropped(progress, List.of(ended("6", 30), ended("5", 20).withBegin(60)), BROKEN_OFF))
                .isEmpty();
    }

    @Test
    void aClockThatGoesBackLaterDropsNothingEvenAfterARestart() {
        dropped(progress, List.of(LATER));
        Progress restarted = new Progress(null, progress.notes());
        assertThat(dropped(
                        restarted,
                        List.of(ended("9", 70)),
                        Transaction.unknown("10").withBegin(45)))
                .isEmpty();
    }

    private static Transaction ended(String id, long begunAt) {
        return Transaction.unknown(id).withBegin(begunAt).withSkippedEnd(new Position.Lsn(110));
    }

    private static List<Transaction> dropped(Progress progress, List<Transaction> ended, Transaction... withoutEnd) {
        Decision decision = new Decision();
        SnapshotTracking.dropBrokenOff(ended, progress, () -> List.of(withoutEnd), decision);
        Drops drops = new Drops();
        decision.carryOut(drops);
        return drops.transactions;
    }

    /** Collects the transactions whose rows a decision takes out of the spill. */
    private static final class Drops implements Decision.Steps {
        private final List<Transaction> transactions = new ArrayList<>();

        @Override
        public void publish(Selection selection, Review review) {
            transactions.addAll(((Selection.Transactions) selection).transactions());
        }

        @Override
        public void forget(List<Transaction> forgotten) {
            assertThat(forgotten).isEqualTo(transactions);
        }

        @Override
        public void keep(List<Transaction> kept) {
            throw new AssertionError("A kept record would make a later END pass for a replay");
        }

        @Override
        public void startOver(TableName table, SnapshotMark snapshot) {}

        @Override
        public void warn(OrderDoubt doubt) {}

        @Override
        public void forgetCoverage() {}

        @Override
        public void forgetOld(Position published) {}
    }
}
