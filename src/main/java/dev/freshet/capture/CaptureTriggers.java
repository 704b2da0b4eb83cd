package dev.freshet.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.Resources;
import dev.freshet.capture.CapturedTable.Member;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.Template;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The triggers that a table in place needs, and their SQL.
 *
 * <p>A statement fires only the statement triggers of the table that it names. So a table that stands alone has those,
 * which are the cheapest, and a table in a tree has row triggers, which PostgreSQL copies to each new partition. A
 * subscription fires only row triggers, so a table that stands alone has one too, for replica mode.
 *
 * <p>A carrier is a table on which we create the logging triggers: the table itself, and each of its heirs. Each has a
 * function of its own, since an heir may leave and then lose its columns.
 */
record CaptureTriggers(CaptureLog log, CapturedTable table, boolean byRow) {
    private static final String FUNCTION = Resources.text("capture/trigger.sql");
    private static final String ROW = Resources.text("capture/row.sql");
    private static final String FIRST_ROWS = Resources.text("capture/first-rows.sql");
    private static final String OTHER_ROWS = Resources.text("capture/other-rows.sql");
    private static final List<String> OPERATIONS = List.of("INSERT", "UPDATE", "DELETE");

    /** So many rows of a statement are logged without measuring them. */
    private static final int FEW_ROWS = 100;

    /** The bytes of a log's row besides its cells. */
    private static final int ROW_OVERHEAD = 48;

    /** Of a table that exists, as they were last installed. */
    static CaptureTriggers of(Capture capture) {
        return new CaptureTriggers(
                capture.log(), requireNonNull(capture.table()), capture.state().byRow());
    }

    List<Member> carriers() {
        return table.hasHeirs() ? table.members() : List.of(table.root());
    }

    /** The triggers that log a member's rows, each with the letter for when it must fire: always, in replica mode, or otherwise. */
    Map<String, String> logging(Member member) {
        Map<String, String> triggers = new LinkedHashMap<>();
        triggers.put(rowTrigger(carrierOf(member)), byRow ? "A" : "R");
        OPERATIONS.stream().filter(any -> !byRow).forEach(operation -> triggers.put(name(operation), "O"));
        return triggers;
    }

    String truncateTrigger() {
        return name("TRUNCATE");
    }

    boolean logsRows(Member member) {
        return logging(member).entrySet().stream()
                .allMatch(wanted -> fires(member, wanted.getKey(), wanted.getValue()));
    }

    boolean marksTruncates(Member member) {
        return fires(member, truncateTrigger(), "A");
    }

    /** The function that a member's trigger must call, if the member is to have a trigger of that name. */
    Optional<TableName> functionOf(Member member, String trigger) {
        return trigger.equals(truncateTrigger()) || logging(member).containsKey(trigger)
                ? Optional.of(function(carrierOf(member)))
                : Optional.empty();
    }

    /** Without the right to execute the function, the application could not create a partition. It cannot name it, for lack of USAGE on its schema. */
    String createFunction(Member carrier, List<CaptureState.Slot> slots, Map<String, Integer> numbers, long limit) {
        List<String> names =
                slots.stream().flatMap(slot -> Stream.ofNullable(slot.name())).toList();
        String body = body(carrier, slots, fits(carrier, names, numbers), limit);
        boolean money = table.columns().stream().anyMatch(column -> column.money() && names.contains(column.name()));
        return Sql.of("""
                CREATE OR REPLACE FUNCTION ${function}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
                SET search_path = pg_catalog, pg_temp SET DateStyle = 'ISO, MDY' SET IntervalStyle = postgres SET extra_float_digits = 1${money}
                AS ${body};
                GRANT EXECUTE ON FUNCTION ${function} TO PUBLIC""")
                .with("function", function(carrier).sql())
                .with("money", money ? " SET lc_monetary FROM CURRENT" : "")
                .with("body", Sql.literal(body))
                .text();
    }

    /** Replacing a trigger takes a weaker lock than dropping it, so readers go on. */
    String createLogging(Member carrier) {
        List<String> statements = new ArrayList<>();
        statements.add(create(carrier, rowTrigger(carrier), String.join(" OR ", OPERATIONS), "FOR EACH ROW"));
        statements.add(enable(carrier, byRow ? "ALWAYS" : "REPLICA", rowTrigger(carrier)));
        for (String operation : byRow ? List.<String>of() : OPERATIONS) {
            String tables = (operation.equals("INSERT") ? "" : " OLD TABLE AS gone")
                    + (operation.equals("DELETE") ? "" : " NEW TABLE AS came");
            statements.add(create(carrier, name(operation), operation, "REFERENCING" + tables));
        }
        return String.join("; ", statements);
    }

    /** PostgreSQL does not copy this one to new partitions. */
    String createTruncate(Member member) {
        return create(member, truncateTrigger(), "TRUNCATE", "") + "; " + enable(member, "ALWAYS", truncateTrigger());
    }

    private String create(Member member, String trigger, String events, String level) {
        return "CREATE OR REPLACE TRIGGER %s AFTER %s ON %s %s EXECUTE FUNCTION %s()"
                .formatted(
                        trigger,
                        events,
                        member.name().sql(),
                        level,
                        functionOf(member, trigger).orElseThrow().sql());
    }

    private static String enable(Member member, String when, String trigger) {
        return "ALTER TABLE %s ENABLE %s TRIGGER %s".formatted(member.name().sql(), when, trigger);
    }

    private String body(Member carrier, List<CaptureState.Slot> slots, String fits, long limit) {
        CapturedTable.Log oids = requireNonNull(table.log());
        String row = common(ROW, carrier)
                .with("old", cells(slots, "OLD"))
                .with("new", cells(slots, "NEW"))
                .text();
        UnaryOperator<String> statements = template -> OPERATIONS.stream()
                .map(operation -> statement(template, operation, carrier, slots))
                .collect(joining());
        return common(FUNCTION, carrier)
                .with("logs", logs(carrier, oids))
                .with("fits", fits)
                .with("level", byRow ? "ROW" : "STATEMENT")
                .with("truncated", CaptureLog.TRUNCATED)
                .with("unlogged", CaptureLog.UNLOGGED)
                .with("row", byRow ? "" : row)
                .with("usual", byRow ? "  ELSE\n" + row : statements.apply(FIRST_ROWS))
                .with("rest", byRow ? "" : statements.apply(OTHER_ROWS))
                .with(
                        "room",
                        "%d - pg_relation_size(%s) - coalesce(pg_relation_size(%s), 0)"
                                .formatted(limit, regclass(oids.oid()), regclass(oids.toast())))
                .with("flagOid", regclass(oids.flag()))
                .text();
    }

    /**
     * The condition that there is a log to write, with room in it, and that the trigger has not fired on some other table
     * to which somebody has attached the function. Without a log, the planner drops the rest of it.
     */
    private String logs(Member carrier, CapturedTable.Log oids) {
        String own = table.strategy() == null
                ? "TG_RELID = " + regclass(carrier.oid())
                : "pg_partition_root(TG_RELID) IS NOT DISTINCT FROM pg_partition_root(" + regclass(carrier.oid()) + ")";
        return "CASE WHEN freshet_capture.is_log(%s, '%s') THEN %s AND pg_sequence_last_value(%s) IS NULL ELSE false END"
                .formatted(regclass(oids.oid()), log.table().table(), own, regclass(oids.flag()));
    }

    /** The condition that the logged columns are there. The application's session may have standard_conforming_strings off. */
    private String fits(Member carrier, List<String> names, Map<String, Integer> numbers) {
        return "freshet_capture.has_columns(%s, '{%s}', ARRAY[%s]::text[], %s)"
                .formatted(
                        regclass(carrier.oid()),
                        Sql.list(names, name -> String.valueOf(numbers.get(name))),
                        Sql.list(names, name -> "E" + Sql.literal(name.replace("\\", "\\\\"))),
                        !byRow);
    }

    private String statement(String template, String operation, Member carrier, List<CaptureState.Slot> slots) {
        Map<String, Integer> weights = new LinkedHashMap<>();
        if (!operation.equals("INSERT")) {
            weights.put("gone", -1);
        }
        if (!operation.equals("DELETE")) {
            weights.put("came", 1);
        }
        return common(template, carrier)
                .with("operation", operation)
                .with(
                        "rows",
                        weights.entrySet().stream()
                                .map(side -> "SELECT %d, %s FROM %s t"
                                        .formatted(side.getValue(), cells(slots, "t"), side.getKey()))
                                .collect(joining(" UNION ALL ")))
                .with(
                        "count",
                        weights.keySet().stream()
                                .map(side -> "(SELECT count(*) FROM " + side + ")")
                                .collect(joining(" + ")))
                .with("few", FEW_ROWS)
                .with("rowOverhead", ROW_OVERHEAD)
                .text();
    }

    private Template common(String template, Member carrier) {
        return Sql.of(template).with("log", log.table().sql()).with("carrier", regclass(carrier.oid()));
    }

    /** As text, a value survives a change of its column's type. A cast to text could be the owner's own, and would run as the service. */
    private static String cells(List<CaptureState.Slot> slots, String row) {
        return "ARRAY["
                + Sql.list(
                        slots,
                        slot -> slot.name() == null
                                ? "NULL"
                                : "CASE WHEN num_nulls(%1$s.%2$s) = 0 THEN format('%%s', %1$s.%2$s) END"
                                        .formatted(row, Sql.name(slot.name())))
                + "]::text[]";
    }

    /** One that a restore has brought may have the right name, and call another function. */
    private boolean fires(Member member, String trigger, String letter) {
        return member.triggers()
                .getOrDefault(trigger, "")
                .startsWith(letter + " " + function(carrierOf(member)).table() + " ");
    }

    private Member carrierOf(Member member) {
        return table.hasHeirs() ? member : table.root();
    }

    /** A table whose trigger has the same name as its new parent's cannot be attached, so the name has the carrier's oid. */
    private String rowTrigger(Member carrier) {
        return name("rows_" + carrier.oid());
    }

    private String name(String kind) {
        return "freshet_" + log.log().id() + "_" + kind.toLowerCase(Locale.ROOT);
    }

    private TableName function(Member carrier) {
        return new TableName(TableName.CAPTURE, "log_" + log.log().id() + "_" + carrier.oid());
    }

    private static String regclass(long oid) {
        return "'" + oid + "'::regclass";
    }
}
