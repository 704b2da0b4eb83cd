package dev.freshet.source.state;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Position;
import dev.freshet.event.TableDoubt;
import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.Mirror;
import dev.freshet.source.order.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * All that is stored of how far one mirror can be trusted.
 *
 * @param marksTransactions whether its stream does
 * @param wanted the columns for which rows are waiting to be fetched
 * @param lostRecords whether its source has dead letters that are not mended
 * @param missingParents the tables whose changes cascade to it, and do not come
 */
record MirrorStatus(
        Mirror mirror,
        String source,
        boolean connected,
        boolean hasCommitPositions,
        boolean marksTransactions,
        Progress progress,
        Backfill copy,
        Set<String> wanted,
        boolean lostRecords,
        boolean edited,
        List<String> missingParents) {

    /** Works out every doubt that the mirror and its columns have. */
    List<TableDoubt> doubts() {
        List<TableDoubt> doubts = new ArrayList<>();
        Stream.of(
                        doubtsOfSource(),
                        mirror.doubts(),
                        requireNonNullElse(mirror.origin(), TableOrigin.ANNOUNCED)
                                .doubts(),
                        doubtsOfBackfill(),
                        doubtsOfStream())
                .flatMap(List::stream)
                // A snapshot that is running may yet bring the rows.
                .filter(doubt -> !progress.isSnapshotting()
                        || (doubt.code() != DoubtCode.NO_ROW_YET && doubt.code() != DoubtCode.ROWS_NOT_SENT))
                .forEach(doubt -> doubts.add(new TableDoubt(mirror.name(), null, doubt)));
        for (ColumnDefinition column : mirror.columns()) {
            Stream.concat(
                            column.doubts(),
                            Stream.of(DoubtCode.VALUES_AWAITED.of()).filter(any -> wanted.contains(column.name())))
                    .forEach(doubt -> doubts.add(new TableDoubt(mirror.name(), column.name(), doubt)));
        }
        return doubts;
    }

    /** Lists the doubts that concern the whole source. With a connection, loads make up for what a snapshot or the stream has lost. */
    private List<Doubt> doubtsOfSource() {
        List<Doubt> doubts =
                new ArrayList<>(connected ? List.of() : progress.notes().doubts());
        addIf(doubts, !connected && progress.isSnapshotting(), DoubtCode.SOURCE_SNAPSHOTTING.of(source));
        addIf(doubts, progress.isCompacted(), DoubtCode.SOURCE_COMPACTED.of(source));
        addIf(doubts, connected && lostRecords, DoubtCode.SOURCE_LOST_RECORDS.of(source));
        addIf(
                doubts,
                connected && !progress.notes().invisible().isEmpty(),
                DoubtCode.SOURCE_COMMIT_INVISIBLE.of(source));
        addIf(doubts, !marksTransactions, DoubtCode.SOURCE_MARKS_NO_TRANSACTIONS.of(source));
        return doubts;
    }

    private List<Doubt> doubtsOfBackfill() {
        List<Doubt> doubts = new ArrayList<>();
        Backfill.Verified verified = copy.verified();
        if (copy.loadCause() != null) {
            doubts.add(DoubtCode.LOADING.of(copy.loadCause() + "."
                    + (!connected
                            ? " That needs database.url."
                            : copy.trouble() == null ? "" : " " + copy.trouble().cause())));
        } else if (copy.scan() != null && copy.scan().found().total() > 0) {
            doubts.add(DoubtCode.MENDING.of());
        } else if (verified != null && !verified.repaired() && verified.found().total() > 0) {
            doubts.add(DoubtCode.DIFFERS.of(verified.found().total()));
        } else if (edited) {
            doubts.add(DoubtCode.EDITED.of());
        }
        addIf(doubts, wanted.contains(WantedKeys.WHOLE_ROW), DoubtCode.ROWS_AWAITED.of());
        return doubts;
    }

    private List<Doubt> doubtsOfStream() {
        List<Doubt> doubts = new ArrayList<>();
        missingParents.forEach(
                parent -> addIf(doubts, !progress.isSnapshotting(), DoubtCode.PARENT_NOT_MIRRORED.of(parent)));
        addIf(
                doubts,
                connected
                        && requireNonNullElse(mirror.origin(), TableOrigin.ANNOUNCED)
                                        .settings()
                                == null,
                DoubtCode.CATALOG_UNREAD.of());
        Position loadedAt = mirror.loadedAt();
        if (!connected && hasCommitPositions && loadedAt != null && loadedAt.isAfter(progress.reached())) {
            doubts.add(DoubtCode.LOADED_AHEAD.of(loadedAt.value()));
        }
        addIf(
                doubts,
                connected
                        && copy.loadCause() == null
                        && progress.notes().unconfirmed().contains(mirror.log().id()),
                DoubtCode.DDL_AWAITED.of());
        addIf(doubts, !hasCommitPositions && mirror.key().isEmpty(), DoubtCode.REPLAY_DOUBLES.of());
        return doubts;
    }

    private static void addIf(List<Doubt> doubts, boolean applies, Doubt doubt) {
        if (applies) {
            doubts.add(doubt);
        }
    }
}
