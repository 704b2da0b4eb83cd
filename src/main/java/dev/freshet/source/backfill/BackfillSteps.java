package dev.freshet.source.backfill;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Footprint;
import dev.freshet.event.RowChange;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.Differences;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorKeys;
import dev.freshet.mirror.ddl.FitCatalog;
import dev.freshet.mirror.rows.BackfillRows;
import dev.freshet.mirror.rows.StreamGaps;
import dev.freshet.mirror.write.MirrorWriter;
import dev.freshet.mirror.write.MirrorWriters;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.SearchPath;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.connection.Visibility;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.spill.BufferedChanges;
import dev.freshet.source.state.Backfill;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.WantedKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The steps of a backfill that happen in the views' database. */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
final class BackfillSteps {
    /**
     * What becomes of the rows that differ.
     *
     * @param counts whether they count as a verify's findings
     * @param suspects which of them are only suspects, to be read again by key
     */
    record Use(boolean counts, boolean mends, Suspects suspects) {
        enum Suspects {
            NONE,
            /** The source may sort keys otherwise, so that a row of this range here is in another range there. */
            EXTRA_ROWS,
            /** Nothing orders the marker against the rows, so one of them may still be on its way. */
            ALL
        }
    }

    private static final int KEYS_AT_ONCE = 500;

    private final Database database;
    private final SourceStore store;
    private final MirrorWriters writers;
    private final Backfills backfills;
    private final BufferedChanges buffered;
    private final WantedKeys wantedKeys;
    private final Scheduler scheduler;
    private final DependentViews views;

    /** Changes the backfill under the source's lock, and moves the attempt's number along. It is refused if another attempt has begun. */
    Backfill change(BackfillAttempt attempt, UnaryOperator<Backfill> change) {
        Backfill changed = change(attempt.mirror, backfill -> {
            if (backfill.attempt() != attempt.number) {
                throw new Superseded();
            }
            return change.apply(backfill);
        });
        attempt.number = changed.attempt();
        return changed;
    }

    /** Changes a mirror's backfill under the source's lock. It throws {@link Superseded} if DDL has changed the mirror since the caller read its record. */
    Backfill change(Mirror mirror, UnaryOperator<Backfill> change) {
        return store.withLock(() -> {
            boolean same = store.mirror(mirror.name())
                    .filter(current -> current.log().equals(mirror.log())
                            && current.definition()
                                    .typed()
                                    .equals(mirror.definition().typed())
                            && current.key().equals(mirror.key())
                            && current.partitions().equals(mirror.partitions()))
                    .isPresent();
            if (!same) {
                throw new Superseded();
            }
            database.afterCommit(scheduler::wake);
            return backfills.change(mirror, change);
        });
    }

    /** Returns the holder of the rows that this attempt reads from the source. */
    BackfillRows sourceRowsOf(BackfillAttempt attempt) {
        return writers.backfillRows(attempt.mirror, attempt.number);
    }

    /** Returns what drops and restores the index by which a mirror's rows are found. */
    FitCatalog indexes() {
        return store.writer().catalogFitter();
    }

    void dropBufferedChanges(Mirror mirror) {
        buffered.clear(mirror.log());
    }

    /** Returns whether a mirror with no key differs from the source's rows. Comparing all of it is long, so this takes no lock of the source. */
    boolean differsWithoutLock(Mirror mirror, BackfillRows sourceRows, Visibility seen) {
        return database.inTransaction(() -> {
            database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; " + SearchPath.SET);
            replayAndCompare(mirror, sourceRows, seen);
            return sourceRows.differences().total() > 0;
        });
    }

    /**
     * Brings the source's rows up to the marker, compares them with the mirror, and repairs that if asked to. Returns the differences that
     * count. The caller holds the source's lock.
     */
    Differences compareAndRepair(Mirror mirror, BackfillRows sourceRows, Visibility seen, Use use) {
        boolean keyed = !mirror.key().isEmpty();
        sourceRows.refuseIfLost();
        replayOnSourceRows(mirror, sourceRows, seen);
        if (keyed && use.counts()) {
            sourceRows.leaveOut(MirrorKeys.amongCondition(mirror, wantedKeys.selectKnownWrongKeys(mirror.log())));
        }
        sourceRows.compare();
        if (keyed && use.suspects() != Use.Suspects.NONE) {
            wantedKeys.addSuspects(mirror.log(), sourceRows.postpone(use.suspects() == Use.Suspects.EXTRA_ROWS));
        }
        Differences found = use.counts() ? sourceRows.differences() : Differences.NONE;
        if (use.mends()) {
            sourceRows.repairMirror();
        }
        if (use.mends() && found.total() > 0) {
            // The old rows that this logs may be ones that the views never had.
            views.tableWasWrong(mirror.name(), "A verify has mended the mirror");
        }
        return found;
    }

    /**
     * Makes a frozen mirror with no key equal to the source's rows. Returns false if the buffered changes could not be applied to those first.
     * The caller holds the source's lock.
     */
    boolean replaceMirrorRows(Mirror mirror, BackfillRows sourceRows, Visibility seen) {
        boolean level = true;
        try {
            database.underSavepoint(() -> replayAndCompare(mirror, sourceRows, seen));
        } catch (FreshetException refused) {
            if (refused.code() == ErrorCode.UNAVAILABLE) {
                throw refused;
            }
            level = false;
            sourceRows.compare();
        }
        sourceRows.repairMirror();
        return level;
    }

    /** Applies the buffered changes that a snapshot has not seen to a mirror that was filled directly. The caller holds the source's lock. */
    void applyBufferedToMirror(Mirror mirror, @Nullable Visibility seen) {
        replay(
                mirror,
                mirror,
                seen,
                keys -> wantedKeys.add(keys.stream()
                        .map(key -> new WantedKeys.Wanted(mirror.log(), key, List.of(WantedKeys.WHOLE_ROW)))
                        .toList()));
    }

    /** Applies the buffered changes to the source's rows, and works out how those differ from the mirror. */
    private void replayAndCompare(Mirror mirror, BackfillRows sourceRows, Visibility seen) {
        replayOnSourceRows(mirror, sourceRows, seen);
        sourceRows.compare();
    }

    /** Applies the buffered changes that the snapshot has not seen to the rows that were read. A key that those lack is left out of the comparison. */
    private void replayOnSourceRows(Mirror mirror, BackfillRows sourceRows, Visibility seen) {
        if (mirror.key().isEmpty()) {
            sourceRows.refuseIfLost();
        }
        replay(
                mirror,
                sourceRows.asMirror(),
                seen,
                keys -> sourceRows.leaveOut(MirrorKeys.amongCondition(mirror, keys)));
    }

    /** Applies to a table the buffered changes that a snapshot has not seen, and reports the keys whose rows that table lacks. */
    private void replay(Mirror mirror, Mirror target, @Nullable Visibility seen, Consumer<List<List<String>>> lacking) {
        MirrorWriter writer = store.writer();
        List<WantedKeys.Wanted> wanted = new ArrayList<>();
        List<List<String>> lacked = new ArrayList<>();
        StreamGaps gaps = new StreamGaps() {
            @Override
            public void lacksValues(Mirror any, List<String> key, List<String> columns) {
                wanted.add(new WantedKeys.Wanted(mirror.log(), key, columns));
            }

            @Override
            public void lacksRow(Mirror any, List<String> key) {
                lacked.add(key);
            }

            @Override
            public void tableDisagrees(Mirror any, DoubtCode cause) {
                throw ValueRules.refusal("A change did not fit the rows that were copied.");
            }
        };
        Runnable flush = () -> {
            writer.flush();
            wantedKeys.add(wanted);
            for (int from = 0; from < lacked.size(); from += KEYS_AT_ONCE) {
                lacking.accept(lacked.subList(from, Math.min(lacked.size(), from + KEYS_AT_ONCE)));
            }
            wanted.clear();
            lacked.clear();
        };
        Footprint[] gathered = {new Footprint()};
        buffered.drain(mirror.log(), change -> {
            if (seen == null || !seen.sees(Long.parseLong(requireNonNull(change.transaction())))) {
                if (gathered[0].bytes() > Footprint.CHUNK_BYTES && change.row().kind() != RowChange.Kind.MOVE) {
                    flush.run();
                    gathered[0] = new Footprint();
                }
                gathered[0].add(change.row());
                writer.write(change.row(), target, gaps);
            }
        });
        flush.run();
    }
}
