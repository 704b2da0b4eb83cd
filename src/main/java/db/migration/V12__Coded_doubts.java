package db.migration;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.flywaydb.core.api.migration.BaseJavaMigration;
import org.flywaydb.core.api.migration.Context;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Takes the documents that held warnings as sentences to their version 2, in which a doubt has a code. The sentences that the earlier
 * releases compared get their own codes, and any other is kept as it was reported.
 *
 * <p>It names no class of the service, since those will change and this must not.
 */
public final class V12__Coded_doubts extends BaseJavaMigration {
    private static final JsonMapper JSON = JsonMapper.shared();

    /** By how the sentence began. */
    private static final Map<String, String> CODES = Map.ofEntries(
            Map.entry("may ignore case and accents in MySQL", "IGNORES_CASE"),
            Map.entry("has a negative value, which is wrong if it is a BIGINT UNSIGNED", "MAY_BE_UNSIGNED"),
            Map.entry("No row of the table has come yet", "NO_ROW_YET"),
            Map.entry("The table has a cascading foreign key", "CASCADES"),
            Map.entry("It seems to be a partitioned table or a parent", "UNANNOUNCED_PARTITIONS"),
            Map.entry("A change disagreed with the row that the mirror had", "CHANGE_DISAGREED"),
            Map.entry("The table has changed on the source, and the stream has never brought", "NOT_CAPTURED"),
            Map.entry("The table has no key and its rows carry no _tidb.rowkey", "NO_ROW_KEYS"),
            Map.entry("A transaction held logical messages", "SOURCE_MESSAGES_NOT_READ"),
            Map.entry("A transaction came after later DDL", "SOURCE_TRANSACTION_LATE"));

    private static final Pattern RELEASED =
            Pattern.compile("(?s)The source was released from waiting for (.*), so its tables may be wrong\\.");

    @Override
    public void migrate(Context context) throws SQLException {
        Connection connection = context.getConnection();
        convert(connection, "mirror", "definition", "true", document(V12__Coded_doubts::columns));
        convert(connection, "mirror", "doubts", "true", document(V12__Coded_doubts::doubts));
        convert(connection, "mirror", "origin", "true", document(V12__Coded_doubts::origin));
        convert(connection, "source_progress", "notes", "true", document(V12__Coded_doubts::notes));
        convert(connection, "view_definition", "revision", "true", document(V12__Coded_doubts::revision));
        convert(connection, "view_definition", "previous_revision", "true", document(V12__Coded_doubts::revision));
        convert(connection, "spill", "changes", "changes ~ 'T[0-9]+:[{]'", V12__Coded_doubts::spilled);
    }

    private static void convert(
            Connection connection, String table, String column, String condition, UnaryOperator<String> conversion)
            throws SQLException {
        try (PreparedStatement select = connection.prepareStatement(
                        "SELECT ctid::text, %2$s FROM freshet.%1$s WHERE %2$s IS NOT NULL AND %3$s"
                                .formatted(table, column, condition));
                PreparedStatement update = connection.prepareStatement(
                        "UPDATE freshet.%s SET %s = ? WHERE ctid = ?::tid".formatted(table, column))) {
            select.setFetchSize(100);
            try (ResultSet row = select.executeQuery()) {
                while (row.next()) {
                    update.setString(1, conversion.apply(row.getString(2)));
                    update.setString(2, row.getString(1));
                    update.executeUpdate();
                }
            }
        }
    }

    /** The first release's DDL in the spill has no version around it. */
    private static UnaryOperator<String> document(UnaryOperator<JsonNode> conversion) {
        return text -> {
            JsonNode stored = JSON.readTree(text);
            return "{\"version\":2,\"value\":" + conversion.apply(stored.has("version") ? stored.get("value") : stored)
                    + "}";
        };
    }

    /** A run of items, each a tag, a length, a colon and that many characters. The tag T is DDL. */
    private static String spilled(String items) {
        StringBuilder converted = new StringBuilder();
        for (int at = 0; at < items.length(); ) {
            int colon = items.indexOf(':', at);
            int end = colon + 1 + Integer.parseInt(items, at + 1, colon, 10);
            String body = items.substring(colon + 1, end);
            body = items.charAt(at) == 'T' ? document(V12__Coded_doubts::ddl).apply(body) : body;
            converted.append(items.charAt(at)).append(body.length()).append(':').append(body);
            at = end;
        }
        return converted.toString();
    }

    private static JsonNode ddl(JsonNode change) {
        if (change.path("change").asString().equals("Warning")) {
            ObjectNode warning = (ObjectNode) change;
            warning.set(
                    "doubt",
                    doubt(warning.remove("cause"), warning.hasNonNull("column") ? "COLUMN_REPORTED" : "REPORTED"));
        }
        columns(change.path("definition"));
        column(change.path("column"));
        return change;
    }

    private static JsonNode columns(JsonNode definition) {
        definition.path("columns").forEach(V12__Coded_doubts::column);
        return definition;
    }

    private static void column(JsonNode column) {
        for (String field : List.of("mismatch", "doubt")) {
            if (column.hasNonNull(field)) {
                ((ObjectNode) column).set(field, doubt(column.get(field), "COLUMN_REPORTED"));
            }
        }
    }

    /** The next reading of the catalog gives it its version, its stamps and its settings. */
    private static JsonNode origin(JsonNode stored) {
        ObjectNode origin = (ObjectNode) stored;
        origin.set("doubts", doubts(origin.remove("warnings")));
        origin.putObject("stamps");
        return origin;
    }

    private static JsonNode notes(JsonNode stored) {
        ObjectNode notes = (ObjectNode) stored;
        notes.set("doubts", doubts(notes.remove("warnings")));
        notes.withObjectProperty("removals");
        Stream.of("markers", "unconfirmed", "invisible").forEach(notes::withArrayProperty);
        return notes;
    }

    /** What the query depends on is worked out when it is next planned. */
    private static JsonNode revision(JsonNode stored) {
        ObjectNode revision = (ObjectNode) stored;
        revision.withObjectProperty("options").put("searchPath", "public").withArrayProperty("key");
        revision.putObject("settings");
        revision.putArray("dependences");
        revision.putArray("functions");
        for (JsonNode each : revision.get("inputs")) {
            ObjectNode input = (ObjectNode) each;
            input.set("compared", input.hasNonNull("compared") ? input.get("compared") : input.get("columns"));
            input.set("sorted", input.get("compared"));
            input.withObjectProperty("shown");
        }
        return revision;
    }

    private static JsonNode doubts(JsonNode sentences) {
        return JSON.createArrayNode()
                .addAll(sentences
                        .valueStream()
                        .map(sentence -> doubt(sentence, "REPORTED"))
                        .toList());
    }

    private static JsonNode doubt(JsonNode stored, String otherwise) {
        String sentence = stored.asString();
        Matcher released = RELEASED.matcher(sentence);
        ObjectNode doubt = JSON.createObjectNode();
        ArrayNode arguments = doubt.putArray("arguments");
        CODES.entrySet().stream()
                .filter(known -> sentence.startsWith(known.getKey()))
                .findFirst()
                .ifPresentOrElse(known -> doubt.put("code", known.getValue()), () -> {
                    doubt.put("code", released.matches() ? "SOURCE_RELEASED" : otherwise);
                    arguments.add(released.matches() ? released.group(1) : sentence);
                });
        return doubt;
    }
}
