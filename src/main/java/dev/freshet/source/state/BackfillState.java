package dev.freshet.source.state;

import dev.freshet.mirror.Differences;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the backfill of one mirror is doing. A load goes before a verify. */
public sealed interface BackfillState {
    /** Why a mirror is compared with its table. */
    enum Verify {
        REPAIR,
        REPORT,
        /** Nobody asked for it. It tells whether the connector captures a table that has been written, and of which no row has come. */
        PROBE,
        /** It brings the values of a column that has just been added. The other columns stay right, so the differences are no findings. */
        FILL
    }

    /** How a load puts its rows into the mirror. */
    enum Way {
        /** Straight into a mirror that was empty. The stream's changes are buffered, and applied at the end. */
        DIRECT,
        /** All at once, into a mirror with no key. It takes no changes meanwhile, since one that it refused would start the load over. */
        REPLACE,
        /** Range by range, while the mirror goes on taking the stream's changes. */
        MERGE
    }

    /**
     * How far a load or a verify has read its table.
     *
     * @param after the last key that is done
     * @param scanned whether every range is done
     * @param lastWanted the last of the wanted keys that the ranges have left. The scan ends once that has been fetched.
     */
    record Scan(
            @Nullable List<String> after,
            boolean scanned,
            long lastWanted,
            long rows,
            long estimate,
            Differences found) {
        /** Returns the scan after one more range, which ends at this key. With no key, the range was the last. */
        public Scan past(@Nullable List<String> last, long read, long wanted) {
            return new Scan(last, last == null, wanted, rows + read, estimate, found);
        }

        /** Returns the scan with these further findings. */
        public Scan plus(Differences more) {
            return new Scan(after, scanned, lastWanted, rows, estimate, found.plus(more));
        }
    }

    /** The mirror cannot be trusted until it is loaded. */
    sealed interface Load extends BackfillState {
        /** Says why the mirror must be loaded. */
        String cause();

        /** Returns whether the stream's changes are kept from the mirror. */
        boolean frozen();
    }

    /** The table is being read. */
    sealed interface Running extends BackfillState {
        Scan scan();
    }

    /** Nothing is due. Single rows may still be fetched by their keys. */
    record Idle() implements BackfillState {}

    record LoadDue(String cause, boolean frozen) implements Load {}

    record Loading(String cause, Way way, Scan scan) implements Load, Running {
        @Override
        public boolean frozen() {
            return way != Way.MERGE;
        }
    }

    record VerifyDue(Verify kind) implements BackfillState {}

    record Verifying(Verify kind, Scan scan) implements Running {}
}
