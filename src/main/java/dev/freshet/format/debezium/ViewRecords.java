package dev.freshet.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.Value;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.sql.Sql;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Writes a view's records as Debezium and Connect's JsonConverter would. Rows and keys come as the JSON that {@link ViewShape} makes. */
public final class ViewRecords {
    /** The {@code source.connector} of these records. */
    static final String CONNECTOR = "freshet";

    private static final String AFTER = ",\"after\":";
    private static final String PAYLOAD = ",\"payload\":";
    private static final String OTHER_FIELDS = """
            {"type":"struct","fields":[{"type":"string","field":"connector"},{"type":"string","field":"schema"},{"type":"string","field":"table"},\
            {"type":"int64","field":"txId"},{"type":"int64","field":"lsn"},{"type":"int64","field":"ts_ms"}],"name":"freshet.Source","field":"source"},\
            {"type":"string","field":"op"},\
            {"type":"struct","fields":[{"type":"string","field":"id"},{"type":"int64","field":"total_order"}],"optional":true,"name":"event.block","field":"transaction"}""";
    private static final String BOUNDARY = """
            {"schema":{"type":"struct","fields":[{"type":"string","field":"status"},{"type":"string","field":"id"},{"type":"int64","optional":true,"field":"event_count"},\
            {"type":"array","items":{"type":"struct","fields":[{"type":"string","field":"data_collection"},{"type":"int64","field":"event_count"}]},"optional":true,"field":"data_collections"},\
            {"type":"int64","field":"ts_ms"}],"name":"io.debezium.connector.common.TransactionMetadataValue"},\
            "payload":{"status":"%s","id":"%s:%s","event_count":%s,"data_collections":%s,"ts_ms":%s}}""";

    /**
     * Where a record stands.
     *
     * @param position higher in each later record of the topic
     * @param ordinal its number within the transaction
     * @param time the source's, in milliseconds
     */
    public record Place(long transaction, long position, long ordinal, long time) {}

    private final ViewShape shape;
    private final String keyStart;
    private final String valueStart;

    public ViewRecords(ViewShape shape) {
        this.shape = shape;
        this.keyStart = keyStart(null);
        this.valueStart = valueStart(null, null);
    }

    public String key(String json) {
        return (mayNotBeFinite(json) ? keyStart(json) : keyStart) + json + "}";
    }

    /** The other way round. Empty for a key of another shape. */
    public Optional<String> keyIn(String record) {
        return Optional.of(record.lastIndexOf(PAYLOAD + "{"))
                .filter(at -> at >= 0)
                .map(at -> record.substring(at + PAYLOAD.length(), record.length() - 1))
                .filter(json -> record.startsWith(keyStart) || record.equals(key(json)));
    }

    public String change(@Nullable String before, @Nullable String after, Place place) {
        return (mayNotBeFinite(before) || mayNotBeFinite(after) ? valueStart(before, after) : valueStart)
                + event(before == null ? "c" : after == null ? "d" : "u", shape.view(), place) + ",\"before\":" + before
                + AFTER + after + "}}";
    }

    /** The new row of a change. It comes last, and none of its own values is an object. */
    public static Optional<String> afterIn(String change) {
        int at = change.lastIndexOf(AFTER + "{");
        return at < 0 ? Optional.empty() : Optional.of(change.substring(at + AFTER.length(), change.length() - 2));
    }

    /** A logical message that makes the table anew, in the words of the source script. */
    public String announcement(Place place) {
        String table = "\"schema\":\"views\",\"table\":" + JsonInput.quote(shape.view());
        String operations =
                "[{\"op\":\"drop_table\",%1$s},{\"op\":\"create_table\",%1$s,\"columns\":[%2$s],\"key\":[%3$s]}]"
                        .formatted(
                                table,
                                Sql.list(
                                        shape.columns(),
                                        column -> "{\"name\":%s,\"type\":\"%s\",\"mismatch\":%s}"
                                                .formatted(
                                                        JsonInput.quote(column.name()),
                                                        column.type(),
                                                        column.own() == null
                                                                ? null
                                                                : JsonInput.quote(
                                                                        "is " + column.type() + " here and "
                                                                                + column.own()
                                                                                + " in its view, so it may compare differently"))),
                                Sql.list(shape.key(), JsonInput::quote));
        return "{\"schema\":null,\"payload\":{" + event("m", announced(), place)
                + ",\"message\":{\"prefix\":\"freshet\",\"content\":\""
                + Base64.getEncoder().encodeToString(operations.getBytes(UTF_8)) + "\"}}}";
    }

    public static String begin(Place place) {
        return BOUNDARY.formatted("BEGIN", place.transaction(), place.position(), null, null, place.time());
    }

    public String end(long rows, long announcements, Place place) {
        BiFunction<String, Long, String> counted = (table, count) ->
                "{\"data_collection\":" + JsonInput.quote("views." + table) + ",\"event_count\":" + count + "}";
        String collections = counted.apply(shape.view(), rows)
                + (announcements == 0 ? "" : "," + counted.apply(announced(), announcements));
        return BOUNDARY.formatted(
                "END",
                place.transaction(),
                place.position(),
                rows + announcements,
                "[" + collections + "]",
                place.time());
    }

    /** The name under which an END counts announcements. */
    private String announced() {
        return shape.view() + "$columns";
    }

    private static String event(String op, String table, Place place) {
        return "\"source\":{\"connector\":\"" + CONNECTOR + "\",\"schema\":\"views\",\"table\":"
                + JsonInput.quote(table) + ",\"txId\":" + place.transaction() + ",\"lsn\":" + place.position()
                + ",\"ts_ms\":" + place.time() + "},\"op\":\"" + op + "\",\"transaction\":{\"id\":\""
                + place.transaction() + ":" + place.position() + "\",\"total_order\":" + place.ordinal() + "}";
    }

    private String keyStart(@Nullable String key) {
        return "{\"schema\":" + struct(shape.keyColumns(), "Key", key) + "}" + PAYLOAD;
    }

    private String valueStart(@Nullable String before, @Nullable String after) {
        String field = ",\"optional\":true,\"field\":";
        return "{\"schema\":{\"type\":\"struct\",\"fields\":["
                + struct(shape.columns(), "Value", before) + field + "\"before\"},"
                + struct(shape.columns(), "Value", after) + field + "\"after\"},"
                + OTHER_FIELDS + "],\"name\":" + schemaName("Envelope") + "}" + PAYLOAD + "{";
    }

    private static boolean mayNotBeFinite(@Nullable String row) {
        return row != null && (row.contains("\"NaN\"") || row.contains("Infinity\""));
    }

    /**
     * Without its closing brace. Kafka Connect reads any string in a float's field as 0.0. So where this row has
     * NaN or an infinity, the schema calls that field a string.
     */
    private String struct(List<ViewShape.Column> columns, String name, @Nullable String row) {
        Map<String, Value> values = row == null ? Map.of() : JsonInput.read(row, JsonInput::row);
        return columns.stream()
                .map(column -> column.schema(!shape.key().contains(column.name()), column.isNotFiniteIn(values)))
                .collect(joining(",", "{\"type\":\"struct\",\"fields\":[", "],\"name\":" + schemaName(name)));
    }

    private String schemaName(String part) {
        return JsonInput.quote("views." + shape.view() + "." + part);
    }
}
