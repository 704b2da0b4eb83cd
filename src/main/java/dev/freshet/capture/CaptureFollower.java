package dev.freshet.capture;

import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.springframework.stereotype.Component;

/**
 * Brings the record of a table in place, and its triggers, up to date with its catalog and with what views use of it.
 * Comparing the catalog needs no lock on the table, and comes first. So a lock that is not to be had holds up only the
 * views that need new triggers.
 */
@Component
@RequiredArgsConstructor
@Slf4j
public final class CaptureFollower {

    /** Another replica, a new or dropped view, or the application's DDL came in between. */
    private static final String OVERTAKEN = "40001|40P01|55P03|57014|23503|42P01|42703|3F000";

    private final Database database;
    private final Captures captures;
    private final TableCatalog catalog;
    private final CaptureInstaller installer;
    private final CaptureSweeper sweeper;
    private final DependentViews views;
    private final Mirrors mirrors;
    private final GiveWay giveWay;
    private final Map<TableName, Object> monitors = new ConcurrentHashMap<>();
    private final Set<TableName> unfinished = ConcurrentHashMap.newKeySet();

    /** Outside any transaction. Returns false if something is left to do, as when the application holds a lock. */
    public boolean follow(TableName name) {
        unfinished.add(name);
        boolean done = alone(name, () -> compareAndInstall(name));
        if (done) {
            unfinished.remove(name);
        }
        return done;
    }

    /** The tables for which the last call of {@link #follow} has left something to do. */
    public Set<TableName> unfinished() {
        return Set.copyOf(unfinished);
    }

    private boolean compareAndInstall(TableName name) {
        Optional<Capture> compared = database.inTransaction(() -> compare(name)).filter(Capture::canBeLogged);
        if (compared.isEmpty()) {
            return true;
        }
        Optional<Capture> installed = installer.install(compared.get());
        if (installed.isEmpty()) {
            return false;
        }
        List<Boolean> added = installer.addTruncateTriggers(installed.get());
        // A write that came just before the new triggers may have left a marker.
        if (added.contains(true) || !installed.equals(compared)) {
            database.inTransaction(() -> compare(name));
        }
        return !added.contains(false);
    }

    /**
     * Gives the table a new log with the same rows, which is the only way for a log to shrink. Its writers wait while the
     * rows are moved, so nothing is done if there are many. Unless it is urgent, nothing is done while the table is being
     * written or vacuumed either.
     */
    public boolean renewLog(TableName name, boolean urgent) {
        return alone(
                name,
                () -> captures.find(name)
                        .flatMap(capture -> installer.renewLog(capture, urgent))
                        .isPresent());
    }

    /** Whether the statistics show a crowded column that the record lacks. */
    public boolean hasNewCrowds(Capture capture) {
        return capture.table() != null && !capture.state().crowded().containsAll(catalog.crowded(capture.table()));
    }

    private boolean alone(TableName name, BooleanSupplier work) {
        synchronized (monitors.computeIfAbsent(name, any -> new Object())) {
            try {
                return work.getAsBoolean();
            } catch (RuntimeException error) {
                // PostgreSQL ends a session that keeps a table locked while this process stalls.
                if (!SqlErrors.state(error).matches(OVERTAKEN) && !SqlErrors.isUnreachable(error)) {
                    throw error;
                }
                log.debug("{} will be looked at again: {}", name, SqlErrors.message(error));
                return false;
            } finally {
                sweeper.ask();
            }
        }
    }

    /** Empty if no view reads the table any more. */
    private Optional<Capture> compare(TableName name) {
        database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL lock_timeout = '250ms'; SELECT "
                + GiveWay.SETTINGS);
        Capture before = captures.lock(name).orElse(null);
        if (before == null) {
            return Optional.empty();
        }
        if (!views.anyReads(name) || mirrors.find(name).isPresent()) {
            captures.delete(before);
            return Optional.empty();
        }
        Capture seen = catalog.read(before);
        CapturedTable table = seen.table();
        CaptureState state = table == null ? before.state() : describe(before, table);
        boolean broken = giveWay.during(
                database.canceller(),
                () -> new CatalogComparison(database, views, before, seen.with(state)).raiseBarriers());
        Capture after = seen.with(state.compared(state.slots(), broken, state.partitions(), state.horizon()));
        if (!after.equals(before)) {
            captures.save(after);
        }
        return Optional.of(after);
    }

    /**
     * A column that has lost its name, its number or its type counts as not logged, until the triggers have been replaced.
     * That waits for open writers, which matters after a label of an enum is renamed: one of them may have logged the old
     * label, and commit only after its views have been rebuilt.
     */
    private CaptureState describe(Capture before, CapturedTable table) {
        CaptureState state = before.state();
        List<CapturedTable.Column> logged = table.columns().stream()
                .filter(column -> column.obstacle() == null
                        && before.table() != null
                        && before.table().columns().stream().anyMatch(column::readsLike)
                        && state.slots().stream()
                                .anyMatch(slot -> slot.number() == column.number()
                                        && column.name().equals(slot.name())))
                .toList();
        List<CaptureState.Slot> slots = table.obstacle().isPresent()
                ? List.of()
                : state.slotsFor(
                        logged, database.columnsWithoutDomains(before.name().sql()));
        long horizon = database.number("SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint");
        return state.compared(slots, state.broken(), catalog.partitions(table), horizon)
                .crowdedToo(catalog.crowded(table));
    }
}
