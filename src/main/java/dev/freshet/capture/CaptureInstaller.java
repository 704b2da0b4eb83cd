package dev.freshet.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.Limits;
import dev.freshet.capture.CaptureState.Slot;
import dev.freshet.log.ChangeLogs;
import dev.freshet.log.LogReaders;
import dev.freshet.mirror.DependentViews;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * Makes and replaces the log and the triggers of a table in place. That takes a lock which waits for the table's open
 * writers. So every transaction either has ended before a view's first build begins, or logs all that the view needs.
 */
@Component
@RequiredArgsConstructor
final class CaptureInstaller {
    private static final String AGAINST_WRITERS = "SHARE ROW EXCLUSIVE";
    private static final long MOST_ROWS_MOVED = 10_000;

    private final Database database;
    private final Captures captures;
    private final TableCatalog catalog;
    private final ChangeLogs logs;
    private final LogReaders readers;
    private final DependentViews views;
    private final ApplicationLocks locks;
    private final Limits limits;

    /** Empty if the lock was not to be had, or if the table has changed since it was compared. */
    Optional<Capture> install(Capture compared) {
        if (!compared.state().broken()) {
            List<Slot> slots = slots(compared);
            if (slots.equals(compared.state().slots())
                    && digest(functions(CaptureTriggers.of(compared), slots))
                            .equals(compared.state().functions())) {
                return Optional.of(compared);
            }
        }
        return underLock(compared, false);
    }

    Optional<Capture> renewLog(Capture known, boolean urgent) {
        return known.state().broken()
                        || !hasFewRows(known)
                        || (!urgent && locks.isHeld(members(known), AGAINST_WRITERS))
                ? Optional.empty()
                : underLock(known, true);
    }

    private boolean hasFewRows(Capture capture) {
        return !database.exists("SELECT FROM %s ORDER BY xid OFFSET %d"
                .formatted(capture.log().table().sql(), MOST_ROWS_MOVED));
    }

    private static List<Long> members(Capture capture) {
        return requireNonNull(capture.table()).members().stream()
                .map(CapturedTable.Member::oid)
                .toList();
    }

    /** One short transaction for each table that lacks one. Says of each whether it has got it. */
    List<Boolean> addTruncateTriggers(Capture capture) {
        CaptureTriggers triggers = CaptureTriggers.of(capture);
        return triggers.table().members().stream()
                .filter(member -> (member.stores() || member.top() == 0) && !triggers.marksTruncates(member))
                .map(member -> locks.with(
                                member.name(),
                                List.of(member.oid()),
                                AGAINST_WRITERS,
                                () -> Optional.of(database.execute(triggers.createTruncate(member))))
                        .isPresent())
                .toList();
    }

    private Optional<Capture> underLock(Capture compared, boolean renew) {
        return locks.with(
                compared.name(),
                members(compared),
                AGAINST_WRITERS,
                () -> captures.lock(compared.name())
                        .filter(known -> known.equals(compared) && known.equals(catalog.read(known)))
                        .filter(known -> !renew || hasFewRows(known))
                        .map(known -> replace(known, renew)));
    }

    private Capture replace(Capture known, boolean renew) {
        boolean broken = known.state().broken();
        Capture capture = broken || renew ? withNewLog(known) : known;
        CapturedTable table = requireNonNull(capture.table());
        CaptureTriggers triggers = new CaptureTriggers(
                capture.log(), table, broken ? table.inTree() : known.state().byRow());
        List<Slot> slots = slots(known);
        String functions = functions(triggers, slots);
        database.execute(functions);
        if (broken) {
            triggers.carriers().forEach(carrier -> database.execute(triggers.createLogging(carrier)));
            // The table's own is made now, to spare the application a second lock.
            database.execute(triggers.createTruncate(table.root()));
        }
        Capture installed =
                catalog.read(capture.with(known.state().installed(slots, triggers.byRow(), digest(functions))));
        captures.save(installed);
        return installed;
    }

    /** A broken log's rows are of no use, since its readers are under a barrier. */
    private Capture withNewLog(Capture known) {
        CaptureLog next = known.log().next();
        database.execute(next.create());
        logs.setGeneration(next.log(), next.generation());
        if (known.state().broken()) {
            readers.forgetTheFuture(next.log());
        } else {
            database.execute("INSERT INTO %s TABLE %s"
                    .formatted(next.table().sql(), known.log().table().sql()));
        }
        return catalog.read(new Capture(known.name(), next, null, null, known.state()));
    }

    private List<Slot> slots(Capture capture) {
        return capture.state()
                .slotsFor(
                        requireNonNull(capture.table())
                                .needed(views.usedColumns(capture.name()).orElse(column -> false)),
                        database.columnsWithoutDomains(capture.name().sql()));
    }

    private String functions(CaptureTriggers triggers, List<Slot> slots) {
        return triggers.carriers().stream()
                .map(carrier -> triggers.createFunction(
                        carrier,
                        slots,
                        catalog.numbers(carrier.oid()),
                        limits.logSize().toBytes()))
                .collect(joining(";\n"));
    }

    private static String digest(String functions) {
        return Sql.digest(functions).toString();
    }
}
