package dev.freshet.source.backfill;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.Differences;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorKeys;
import dev.freshet.mirror.rows.BackfillRows;
import dev.freshet.postgres.Database;
import dev.freshet.runtime.Deadline;
import dev.freshet.source.catalog.CatalogFollower;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.connection.Visibility;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWaits;
import dev.freshet.source.state.Backfill;
import dev.freshet.source.state.BackfillState.Scan;
import dev.freshet.source.state.WantedKeys;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Reads some of one table's rows from the source, and makes the mirror equal to them. Loads, verifies and fetches by key all go this way:
 *
 * <ol>
 *   <li>Have the publisher buffer the table's changes.
 *   <li>Wait for the transactions that are writing the table. One of them may be published already and yet not be visible, and would then be
 *       neither among the buffered changes nor in the snapshot.
 *   <li>Read the rows in a snapshot.
 *   <li>Send a marker down the stream, and wait until it is published.
 *   <li>Apply the buffered changes that the snapshot has not seen to the rows that were read. They now stand where the mirror does.
 *   <li>Write what differs to the mirror, as row changes.
 * </ol>
 */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
final class TableBackfill {
    /** How one step of a table's backfill has ended. */
    sealed interface Outcome {}

    /** The rows are read. {@code apply} writes them, after a marker if it needs one. One marker can serve many tables. */
    record RowsRead(boolean needsMarker, Supplier<Ended> apply, long bytesOfARow) implements Outcome {}

    enum Ended implements Outcome {
        DONE,
        /** Transactions that have written on the source are still open. The step is taken again once they have ended. */
        AWAITS_WRITERS,
        /** The mirror has the rows of a snapshot, and the source has since made a change that only another load can bring. */
        OVERTAKEN
    }

    /** What one snapshot gave. {@code last} is null at the table's end. */
    private record Read(Visibility visibility, @Nullable List<String> last, long rows, long bytes) {
        /** Pairs these rows with the work that writes them. */
        RowsRead then(boolean needsMarker, Supplier<Ended> apply) {
            return new RowsRead(needsMarker, apply, bytes / Math.max(1, rows));
        }
    }

    private static final Duration LONG_WAIT = Duration.ofSeconds(1);

    private final SourceDatabase remote;
    private final CatalogFollower catalog;
    private final SourceWaits waits;
    private final BackfillSteps steps;
    private final Database database;
    private final WantedKeys wantedKeys;

    /** Reads the next range of a load or a verify, of at most so many rows. A table with no key is one range, since a row may move between any two. */
    Outcome readRange(BackfillAttempt attempt, Scan scan, int most, BackfillSteps.Use use, boolean frozen) {
        if (!bufferChanges(attempt, scan.after() == null && !use.counts())) {
            return Ended.AWAITS_WRITERS;
        }
        Mirror mirror = attempt.mirror;
        BackfillRows sourceRows = steps.sourceRowsOf(attempt);
        boolean keyed = !mirror.key().isEmpty();
        Read read = database.inTransaction(() -> {
            Read made = readRows(
                    mirror, scan.after(), most, keyed ? sourceRows::fillTemporaryTable : sourceRows::fillKeylessTable);
            if (keyed) {
                sourceRows.keepOnlyDiffering(MirrorKeys.betweenCondition(mirror, scan.after(), made.last()));
            }
            return made;
        });
        if (frozen) {
            return read.then(true, () -> replaceAllRows(attempt, sourceRows, read));
        }
        // A row that is the same on both sides may be so only from the snapshot on. So a load ends only once the stream
        // is there.
        return read.then(sourceRows.mayDiffer() || !use.counts(), () -> {
            boolean mend = sourceRows.mayDiffer()
                    && (keyed || steps.differsWithoutLock(mirror, sourceRows, read.visibility()));
            return finish(attempt, backfill -> {
                Differences found =
                        mend ? steps.compareAndRepair(mirror, sourceRows, read.visibility(), use) : Differences.NONE;
                steps.dropBufferedChanges(mirror);
                return backfill.withoutBuffering()
                        .advanced(own ->
                                own.plus(found).past(read.last(), read.rows(), wantedKeys.newestId(mirror.log())));
            });
        });
    }

    /** Gives a frozen mirror with no key the rows that were read, in place of its own. */
    private Ended replaceAllRows(BackfillAttempt attempt, BackfillRows sourceRows, Read read) {
        Backfill replaced = steps.change(attempt, backfill -> {
            boolean level = steps.replaceMirrorRows(attempt.mirror, sourceRows, read.visibility());
            steps.dropBufferedChanges(attempt.mirror);
            return level
                    ? backfill.advanced(own -> own.past(null, read.rows(), 0)).thawed(0)
                    : backfill.needingLoad(requireNonNull(backfill.loadCause()), true);
        });
        return replaced.frozen() ? Ended.OVERTAKEN : Ended.DONE;
    }

    /** Loads the next range straight into a mirror that was empty. The publisher has buffered the changes since the load began. */
    Outcome loadRangeDirectly(BackfillAttempt attempt, Scan scan, int most) {
        if (scan.after() == null && !awaitWriters(attempt, true)) {
            return Ended.AWAITS_WRITERS;
        }
        BackfillRows sourceRows = steps.sourceRowsOf(attempt);
        boolean logged = sourceRows.isMirrorRead();
        Read read = database.inTransaction(() -> {
            Read made = readRows(
                    attempt.mirror,
                    scan.after(),
                    most,
                    logged ? sourceRows::fillTemporaryTable : sourceRows::fillMirror);
            steps.change(attempt, backfill -> {
                if (logged) {
                    sourceRows.addAll();
                } else if (sourceRows.isMirrorRead()) {
                    // A view has been defined meanwhile, and would miss these rows in the log.
                    throw new Superseded();
                }
                return backfill.advanced(own -> own.past(made.last(), made.rows(), 0));
            });
            return made;
        });
        return read.last() == null
                ? endDirectLoad(attempt, attempt.mirror.key().isEmpty() ? read.visibility() : null)
                : read.then(false, () -> Ended.DONE);
    }

    /**
     * Ends a direct load by applying the buffered changes. With a key, a change that a range has seen does no harm, so ranges
     * of many snapshots can share them. A table with no key has one snapshot, and needs it here.
     */
    Outcome endDirectLoad(BackfillAttempt attempt, @Nullable Visibility seen) {
        steps.indexes().restoreRowIndex(attempt.mirror);
        return new RowsRead(
                true,
                () -> finish(attempt, backfill -> {
                    steps.applyBufferedToMirror(attempt.mirror, seen);
                    return backfill.thawed(wantedKeys.newestId(attempt.mirror.log()));
                }),
                0);
    }

    /** Reads the rows with these keys from the source. */
    Outcome readKeys(BackfillAttempt attempt, WantedKeys.Batch batch, BackfillSteps.Use use) {
        if (!bufferChanges(attempt, false)) {
            return Ended.AWAITS_WRITERS;
        }
        Mirror mirror = attempt.mirror;
        BackfillRows sourceRows = steps.sourceRowsOf(attempt);
        String among = MirrorKeys.amongCondition(mirror, batch.keys());
        Visibility visibility = database.inTransaction(() -> {
            Visibility seen = inSnapshot(mirror, table -> {
                sourceRows.fillTemporaryTable(table.rows(among));
                return table.visibility();
            });
            sourceRows.keepOnlyDiffering(among);
            return seen;
        });
        return new RowsRead(
                sourceRows.mayDiffer() || !use.counts(),
                () -> finish(attempt, backfill -> {
                    Differences found = sourceRows.mayDiffer()
                            ? steps.compareAndRepair(mirror, sourceRows, visibility, use)
                            : Differences.NONE;
                    steps.dropBufferedChanges(mirror);
                    wantedKeys.remove(mirror.log(), batch);
                    return backfill.withoutBuffering().advanced(own -> own.plus(found));
                }),
                0);
    }

    /** Has the publisher buffer the table's changes, and waits for its open writers. Returns false if those are still open after a while. */
    private boolean bufferChanges(BackfillAttempt attempt, boolean anyWriter) {
        if (attempt.awaitedWriters.isEmpty()) {
            steps.change(attempt, backfill -> {
                steps.dropBufferedChanges(attempt.mirror);
                return backfill.bufferingAnew();
            });
        }
        return awaitWriters(attempt, anyWriter);
    }

    /**
     * Waits a while for the transactions that are writing the table, and returns whether they have ended. A load waits for the
     * writers of any table: its own may have just joined the publication, and the log then leaves out what those go on to write to it.
     */
    private boolean awaitWriters(BackfillAttempt attempt, boolean anywhere) {
        List<Long> tables = requireNonNull(attempt.mirror.catalogued()).members().stream()
                .map(TableOrigin.Member::oid)
                .toList();
        Set<String> open = attempt.awaitedWriters;
        if (open.isEmpty()) {
            open.addAll(remote.openWriters(tables, anywhere));
        }
        return open.isEmpty()
                || waits.until(
                        () -> {
                            open.retainAll(remote.openWriters(tables, anywhere));
                            return open.isEmpty();
                        },
                        Deadline.in(LONG_WAIT));
    }

    /** Reads up to so many rows after a key, in one snapshot of the source, and hands them to {@code into}. */
    private Read readRows(
            Mirror mirror, @Nullable List<String> after, int most, ToLongFunction<Supplier<byte @Nullable []>> into) {
        return inSnapshot(mirror, table -> {
            List<String> last = mirror.key().isEmpty() ? null : table.lastKey(after, most);
            long rows = into.applyAsLong(table.rows(MirrorKeys.betweenCondition(mirror, after, last)));
            return new Read(table.visibility(), last, rows, table.bytes());
        });
    }

    /** Runs work on the source's table in one snapshot, which must show the table as its mirror has it. */
    private <T> T inSnapshot(Mirror mirror, Function<TableSnapshot, T> work) {
        return TableSnapshot.read(remote, mirror, read -> catalog.matchesMirror(read, mirror), work);
    }

    /** Writes a step's result under the source's lock, and reports the step as done. */
    private Ended finish(BackfillAttempt attempt, UnaryOperator<Backfill> change) {
        steps.change(attempt, change);
        return Ended.DONE;
    }
}
