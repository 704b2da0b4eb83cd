package dev.freshet.capture;

import static java.util.stream.Collectors.joining;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Removes the triggers, functions and logs that no table in place needs any more: those of a table that no view reads or that cannot be logged, of
 * a partition that has left, of an earlier generation, and those that a restore has brought. A log goes last, when no
 * trigger is left that could write it.
 */
@Component
@RequiredArgsConstructor
public final class CaptureSweeper {
    private static final Logger LOG = LoggerFactory.getLogger(CaptureSweeper.class);
    private static final Pattern LOG_ID = Pattern.compile("log_(\\d+)_\\d+");

    private record Trigger(
            String name, long oid, String schemaName, String tableName, String function, List<Long> members) {
        TableName table() {
            return new TableName(schemaName, tableName);
        }
    }

    private record Leftovers(List<Trigger> triggers, List<String> functions, List<String> logs) {}

    private final Database database;
    private final Captures captures;
    private final TableCatalog catalog;
    private final ApplicationLocks locks;
    private final AtomicBoolean asked = new AtomicBoolean(true);

    public boolean isAsked() {
        return asked.get();
    }

    void ask() {
        asked.set(true);
    }

    /** Outside any transaction. It does nothing unless something may have been left, and tries again next time where a lock is busy. */
    public synchronized void sweep() {
        boolean done = !asked.getAndSet(false);
        try {
            done = done || removeLeftovers();
        } finally {
            asked.compareAndSet(false, !done);
        }
    }

    private boolean removeLeftovers() {
        Leftovers found = database.inTransaction(this::find);
        Set<String> busy = new HashSet<>();
        found.triggers().stream().collect(Collectors.groupingBy(Trigger::table)).values().stream()
                .filter(triggers -> !drop(triggers))
                .flatMap(List::stream)
                .forEach(trigger -> busy.add(logId(trigger.function())));
        found.functions().stream()
                .filter(function -> !busy.contains(logId(function))
                        && !tried("DROP FUNCTION " + new TableName(TableName.CAPTURE, function).sql() + " CASCADE"))
                .forEach(function -> busy.add(logId(function)));
        found.logs().stream()
                .filter(log -> !busy.contains(logId(log))
                        && !tried("DROP TABLE " + TableName.data(log).sql()))
                .forEach(log -> busy.add(logId(log)));
        return busy.isEmpty();
    }

    /** In one snapshot, since a table's triggers, functions and log come in one transaction with its record. */
    private Leftovers find() {
        database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        List<Capture> all = captures.all();
        Set<List<Object>> wanted = new HashSet<>();
        Set<String> functions = new HashSet<>();
        for (Capture capture :
                all.stream().map(catalog::read).filter(Capture::canBeLogged).toList()) {
            CaptureTriggers triggers = CaptureTriggers.of(capture);
            for (CapturedTable.Member member : triggers.table().members()) {
                member.triggers()
                        .keySet()
                        .forEach(name -> triggers.functionOf(member, name).ifPresent(function -> {
                            wanted.add(List.of(member.oid(), name, function.table()));
                            functions.add(function.table());
                        }));
            }
        }
        Set<String> logs =
                all.stream().map(capture -> capture.log().table().table()).collect(Collectors.toSet());
        return new Leftovers(
                triggers().stream()
                        .filter(trigger -> !wanted.contains(List.of(trigger.oid(), trigger.name(), trigger.function())))
                        .toList(),
                names("SELECT proname FROM pg_proc WHERE pronamespace = 'freshet_capture'::regnamespace", functions),
                names(
                        "SELECT relname FROM pg_class WHERE relnamespace = 'freshet_data'::regnamespace AND relkind = 'r'",
                        logs));
    }

    /** A partition's copy of its parent's trigger goes with that. One on a table that has got another owner can only go with its function. */
    private List<Trigger> triggers() {
        return database.query(
                """
                SELECT t.tgname, c.oid, n.nspname, c.relname, p.proname, ARRAY(SELECT tgrelid::bigint FROM pg_trigger WHERE tgfoid = p.oid AND tgname = t.tgname)
                FROM pg_proc p JOIN pg_trigger t ON t.tgfoid = p.oid AND t.tgparentid = 0
                JOIN pg_class c ON c.oid = t.tgrelid JOIN pg_namespace n ON n.oid = c.relnamespace
                WHERE p.pronamespace = 'freshet_capture'::regnamespace AND starts_with(p.proname, 'log_') AND pg_has_role(c.relowner, 'USAGE')""",
                (row, number) -> new Trigger(
                        row.getString(1),
                        row.getLong(2),
                        row.getString(3),
                        row.getString(4),
                        row.getString(5),
                        List.of((Long[]) row.getArray(6).getArray())));
    }

    private List<String> names(String select, Set<String> wanted) {
        return database.query(select, (row, number) -> row.getString(1)).stream()
                .filter(name -> LOG_ID.matcher(name).matches() && !wanted.contains(name))
                .toList();
    }

    /** Those of one table. Should one have come to be needed meanwhile, its loss is noticed like any other. */
    private boolean drop(List<Trigger> triggers) {
        TableName table = triggers.get(0).table();
        List<Long> members =
                triggers.stream().flatMap(trigger -> trigger.members().stream()).toList();
        String statements = triggers.stream()
                .map(trigger -> "DROP TRIGGER IF EXISTS " + Sql.name(trigger.name()) + " ON " + table.sql())
                .collect(joining("; "));
        return tolerated(
                () -> locks.with(table, members, "ACCESS EXCLUSIVE", () -> Optional.of(database.execute(statements)))
                        .isPresent());
    }

    private boolean tried(String statement) {
        return tolerated(() ->
                database.inTransaction(() -> database.execute("SET LOCAL lock_timeout = '20ms'; " + statement) >= 0));
    }

    private static boolean tolerated(BooleanSupplier removal) {
        try {
            return removal.getAsBoolean();
        } catch (RuntimeException error) {
            if (SqlErrors.isUnreachable(error)) {
                throw error;
            }
            LOG.debug("A trigger or its log stays for now: {}", SqlErrors.message(error));
            return false;
        }
    }

    private static String logId(String name) {
        return LOG_ID.matcher(name).replaceFirst("$1");
    }
}
