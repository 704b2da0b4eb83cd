package dev.freshet.source.kafka.order;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Transaction;
import java.util.List;
import org.junit.jupiter.api.Test;

/** In each case a snapshot at the position 100 was sent at the time 50, and everything up to the position 110 is published. */
class SnapshotTrackingTest {
    private static final Transaction BROKEN_OFF = Transaction.unknown("7").withBegin(40);
    private static final Transaction LATER =
            Transaction.unknown("8").withBegin(60).withoutEndRecord(110);

    @Test
    void aTransactionFromBeforeTheSnapshotIsAbandonedOnceOneFromAfterItIsPublished() {
        assertThat(isAbandoned(BROKEN_OFF, LATER)).isTrue();
        assertThat(isAbandoned(BROKEN_OFF, LATER.withoutEndRecord(120))).isFalse();
    }

    @Test
    void aTransactionThatBeganOrBeganAgainAfterTheSnapshotIsAwaited() {
        assertThat(isAbandoned(Transaction.unknown("9").withBegin(70), LATER)).isFalse();
        assertThat(isAbandoned(BROKEN_OFF.withBegin(70), LATER)).isFalse();
    }

    /** A blocking snapshot may interrupt a transaction, and have a lower position than the commit before that one. */
    @Test
    void anEarlierTransactionProvesNothingWhateverItsPositionAndEvenIfItIsReplayed() {
        Transaction earlier = Transaction.unknown("6").withBegin(30).withoutEndRecord(110);
        assertThat(isAbandoned(BROKEN_OFF, earlier)).isFalse();
        assertThat(isAbandoned(BROKEN_OFF, earlier.withBegin(60))).isFalse();
    }

    private static boolean isAbandoned(Transaction transaction, Transaction later) {
        Progress progress = new Progress(new Position.Plain(110), Progress.Notes.NONE);
        progress.debezium().snapshot =
                new Progress.SnapshotState(new RowChange.Snapshot(100, 0, true), true, true, List.of(), 50);
        return SnapshotTracking.isAbandoned(transaction, later, progress);
    }
}
