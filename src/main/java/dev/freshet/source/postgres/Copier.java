package dev.freshet.source.postgres;

import static java.util.Objects.requireNonNull;

import dev.freshet.FreshetException;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Keys;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.source.config.Source;
import dev.freshet.source.state.Copy;
import dev.freshet.source.state.WantedKeys;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes each of a source's loads, verifies and fetches one step further in turn, so that none waits for all of another. */
final class Copier {
    private static final Logger LOG = LoggerFactory.getLogger(Copier.class);
    private static final int FIRST_RANGE = 10_000;
    private static final long RANGE_BYTES = 48 << 20;
    private static final int KEY_VALUES_AT_ONCE = 5_000;
    /** Past so many wanted keys, a load is quicker. */
    private static final int MOST_WANTED = 100_000;

    private static final Duration LONGEST_RETRY = Duration.ofSeconds(20);

    /** What this replica remembers of one table's copy. It only saves time. */
    private static final class Pace {
        final TableCopy.Awaited awaited = new TableCopy.Awaited();
        int rangeRows = FIRST_RANGE;
        Duration retry = Duration.ZERO;
        long notBefore = System.nanoTime();

        boolean keysNext;
    }

    private final Source source;
    private final SourceDatabase remote;
    private final CatalogFollower catalog;
    private final Marking marking;
    private final CopySteps steps;
    private final CopyRuns runs;
    private final Map<ChangeLog, Pace> paces = new HashMap<>();

    Copier(
            Source source,
            SourceDatabase remote,
            CatalogFollower catalog,
            Marking marking,
            CopySteps steps,
            CopyRuns runs) {
        this.source = source;
        this.remote = remote;
        this.catalog = catalog;
        this.marking = marking;
        this.steps = steps;
        this.runs = runs;
    }

    /** Returns whether there may be more to do at once. */
    boolean step() {
        Map<Mirror, Copy> work = runs.unfinished(source);
        paces.keySet().retainAll(work.keySet().stream().map(Mirror::log).collect(Collectors.toSet()));
        work.keySet().removeIf(mirror -> pace(mirror).notBefore - System.nanoTime() > 0);
        Map<ChangeLog, Long> unbegun = new HashMap<>();
        work.forEach((mirror, copy) -> {
            if (copy.isPending() && copy.run() == null) {
                unbegun.put(mirror.log(), copy.attempt());
            }
        });
        if (!unbegun.isEmpty() || (!work.isEmpty() && !catalog.hasLooked())) {
            // The stream must have begun before a snapshot is taken, or what is committed between the two is in
            // neither.
            catalog.look(true);
            runs.unfinished(source).forEach((mirror, copy) -> {
                if (unbegun.containsKey(mirror.log()) && mirror.catalogued() != null) {
                    guarded(
                            mirror,
                            () -> runs.begin(
                                    source,
                                    mirror,
                                    requireNonNull(unbegun.get(mirror.log())),
                                    catalog.estimate(mirror)));
                }
            });
            Set<ChangeLog> due = work.keySet().stream().map(Mirror::log).collect(Collectors.toSet());
            work = runs.unfinished(source);
            work.keySet().removeIf(mirror -> !due.contains(mirror.log()));
        }
        if (!work.isEmpty()) {
            advance(work);
        }
        return !work.isEmpty();
    }

    private void advance(Map<Mirror, Copy> work) {
        runs.sweep(source);
        Map<Mirror, Runnable> afterMarker = new LinkedHashMap<>();
        work.forEach((mirror, copy) -> guarded(mirror, () -> {
            TableCopy.Rest rest = read(mirror, copy, pace(mirror));
            if (rest.bytesOfARow() > 0) {
                pace(mirror).rangeRows = (int) Math.max(1, RANGE_BYTES / rest.bytesOfARow());
            }
            Runnable finish = () -> {
                rest.work().run();
                runs.endIfDone(source, mirror, use(mirror, copy, true).mends());
                pace(mirror).retry = Duration.ZERO;
            };
            if (rest.needsMarker()) {
                afterMarker.put(mirror, finish);
            } else {
                finish.run();
            }
        }));
        try {
            if (!afterMarker.isEmpty()) {
                marking.catchUp();
            }
        } catch (FreshetException silent) {
            afterMarker.replaceAll((mirror, finish) -> () -> {
                throw silent;
            });
        }
        afterMarker.forEach(this::guarded);
        runs.sweep(source);
    }

    /** Ranges and wanted keys take turns. */
    private TableCopy.Rest read(Mirror mirror, Copy copy, Pace pace) {
        marking.going();
        Copy.Run run = copy.run();
        if (mirror.catalogued() == null || (copy.isPending() && run == null)) {
            throw new TableCopy.Superseded();
        }
        TableCopy table = new TableCopy(source, mirror, copy.attempt(), pace.awaited, remote, catalog, marking, steps);
        int keyColumns = mirror.definition().key().size();
        int rangeRows = Math.min(
                pace.rangeRows, requireNonNull(source.options().database()).copyRows());
        if (run != null && run.direct() && (!run.scanned() || keyColumns > 0)) {
            return run.scanned() ? table.thaw(null) : table.directRange(run, rangeRows);
        }
        if (copy.isDirect() || (!copy.isPending() && runs.wantsMoreThan(mirror, MOST_WANTED))) {
            runs.load(
                    mirror,
                    copy.isDirect()
                            ? "The snapshot that the table was copied in is no longer known"
                            : "Too many rows are to be fetched by key");
            return TableCopy.Rest.NONE;
        }
        WantedKeys.Batch batch = runs.wanted(mirror, keyColumns == 1 ? KEY_VALUES_AT_ONCE : KEY_VALUES_AT_ONCE / 10);
        pace.keysNext = !pace.keysNext;
        if (run != null && !run.scanned() && (batch.ids().isEmpty() || !pace.keysNext)) {
            return table.range(run, rangeRows, use(mirror, copy, true), copy.frozen());
        }
        return batch.ids().isEmpty()
                ? TableCopy.Rest.NONE
                : table.keys(
                        batch,
                        batch.suspects()
                                ? use(mirror, copy, false)
                                : new CopySteps.Use(false, true, CopySteps.Use.Suspects.NONE));
    }

    private CopySteps.Use use(Mirror mirror, Copy copy, boolean ofRange) {
        boolean ordered = source.options().hasCommitPositions();
        boolean verifying = !copy.isLoading();
        CopySteps.Use.Suspects suspects = !ofRange
                ? CopySteps.Use.Suspects.NONE
                : verifying && !ordered
                        ? CopySteps.Use.Suspects.ALL
                        : Keys.sortAlike(mirror) ? CopySteps.Use.Suspects.NONE : CopySteps.Use.Suspects.EXTRA_ROWS;
        boolean sure = ordered || !mirror.definition().key().isEmpty();
        return new CopySteps.Use(verifying, !verifying || (copy.verify() == Copy.Verify.REPAIR && sure), suspects);
    }

    /** One table's fault delays only that table. */
    private void guarded(Mirror mirror, Runnable work) {
        try {
            work.run();
        } catch (TableCopy.OpenWriters open) {
            runs.trouble(mirror, new Copy.Trouble(requireNonNull(open.getMessage()), false));
            pace(mirror).notBefore = System.nanoTime() + Duration.ofMillis(500).toNanos();
        } catch (TableCopy.Overtaken overtaken) {
            backOff(mirror);
            // Whoever waits for the load hears of it only once the writes have gone on for a while.
            runs.trouble(
                    mirror,
                    new Copy.Trouble(
                            requireNonNull(overtaken.getMessage()),
                            pace(mirror).retry.equals(LONGEST_RETRY)));
        } catch (TableCopy.Superseded superseded) {
            backOff(mirror);
        } catch (TableSnapshot.TableChanged changed) {
            backOff(mirror);
            runs.askForLook(source);
        } catch (RuntimeException error) {
            marking.going();
            if (pace(mirror).retry.isZero()) {
                LOG.warn("A copy of {} failed and will try again: {}", mirror.name(), SqlErrors.message(error));
                LOG.debug("The failure", error);
            }
            backOff(mirror);
            // A value may have been refused for an enum's new label.
            if (runs.failed(mirror, error)) {
                runs.askForLook(source);
            }
        }
    }

    private void backOff(Mirror mirror) {
        Pace pace = pace(mirror);
        pace.retry = Collections.min(List.of(pace.retry.multipliedBy(2).plusMillis(20), LONGEST_RETRY));
        pace.notBefore = System.nanoTime() + pace.retry.toNanos();
    }

    private Pace pace(Mirror mirror) {
        return paces.computeIfAbsent(mirror.log(), log -> new Pace());
    }
}
