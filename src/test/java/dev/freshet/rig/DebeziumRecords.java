package dev.freshet.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.Base64;
import java.util.List;
import java.util.Map;

/** Records as Debezium writes them with no schemas, for tables of the schema {@code shop} with the integer columns id and v. */
public final class DebeziumRecords {
    private DebeziumRecords() {}

    public static String row(
            String table, String op, List<Integer> before, List<Integer> after, long transaction, long lsn, int order) {
        return "{\"op\":\"%s\",\"before\":%s,\"after\":%s,%s}"
                .formatted(op, image(before), image(after), place(table, transaction, lsn, order));
    }

    public static String snapshot(String table, List<Integer> row, long lsn, String flag) {
        return "{\"op\":\"r\",\"after\":%s,\"source\":{\"schema\":\"shop\",\"table\":\"%s\",\"lsn\":%d,\"snapshot\":\"%s\"}}"
                .formatted(image(row), table, lsn, flag);
    }

    public static String announcement(String operations, long transaction, long lsn, int order) {
        return "{\"op\":\"m\",\"message\":{\"prefix\":\"freshet\",\"content\":\"%s\"},%s}"
                .formatted(
                        Base64.getEncoder().encodeToString(operations.getBytes(UTF_8)),
                        place("", transaction, lsn, order));
    }

    public static String begin(long transaction) {
        return "{\"status\":\"BEGIN\",\"id\":\"" + transaction + ":1\"}";
    }

    public static String end(long transaction, long lsn, Map<String, Long> tables, int messages) {
        return "{\"status\":\"END\",\"id\":\"%d:%d\",\"ts_ms\":%d,\"event_count\":%d,\"data_collections\":[%s]}"
                .formatted(
                        transaction,
                        lsn,
                        transaction,
                        messages
                                + tables.values().stream()
                                        .mapToLong(Long::longValue)
                                        .sum(),
                        tables.entrySet().stream()
                                .map(table -> "{\"data_collection\":\"shop.%s\",\"event_count\":%d}"
                                        .formatted(table.getKey(), table.getValue()))
                                .collect(joining(",")));
    }

    private static String place(String table, long transaction, long lsn, int order) {
        return "\"source\":{\"schema\":\"shop\",\"table\":\"%s\",\"lsn\":%d},\"transaction\":{\"id\":\"%d:%d\",\"total_order\":%d}"
                .formatted(table, lsn, transaction, lsn, order);
    }

    private static String image(List<Integer> row) {
        return row == null ? "null" : "{\"id\":" + row.get(0) + ",\"v\":" + row.get(1) + "}";
    }
}
