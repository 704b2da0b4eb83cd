package dev.freshet.format.debezium;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.event.Value;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypeNames;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A view as its topic has it.
 *
 * @param view its name
 */
public record ViewShape(
        @JsonProperty("view") String view,
        @JsonProperty("columns") List<Column> columns,
        @JsonProperty("key") List<String> key) {
    /**
     * One of its columns.
     *
     * @param type a built-in one, which is text for any other
     * @param own the view's type and collation, where they are others
     */
    public record Column(
            @JsonProperty("name") String name,
            @JsonProperty("type") String type,
            @JsonProperty("own") @Nullable String own) {
        private static final Map<String, String> NUMBERS = Map.of(
                "smallint",
                "int16",
                "integer",
                "int32",
                "bigint",
                "int64",
                "real",
                "float",
                "double precision",
                "double",
                "boolean",
                "boolean");
        private static final Map<String, String> NAMES = Map.of(
                "timestamp with time zone",
                "time.ZonedTimestamp",
                "json",
                "data.Json",
                "jsonb",
                "data.Json",
                "uuid",
                "data.Uuid");

        static Column of(TypedColumn column) {
            Optional<String> builtIn = TypeNames.find(column.type().underlying().replaceFirst("^money", "numeric"));
            return new Column(
                    column.name(),
                    builtIn.orElse("text"),
                    builtIn.isPresent() && column.type().collation() == null
                            ? null
                            : column.type().sql());
        }

        /** Dates and decimals are strings, which Flink reads too, where Debezium's defaults are not. */
        String value() {
            String name = "v." + Sql.name(this.name);
            return switch (base()) {
                case "bytea" -> "translate(encode(" + name + ", 'base64'), chr(10), '')";
                case "timestamp with time zone" -> "replace(to_json(" + name + ") #>> '{}', '+00:00', 'Z')";
                case "timestamp without time zone" -> name;
                case "numeric", "numeric[]" -> name + "::" + base() + "::text";
                default -> NUMBERS.containsKey(base()) ? name : name + "::text";
            };
        }

        /** Whether the row has NaN or an infinity here. JSON has no such numbers, so they are strings.  */
        boolean isNotFiniteIn(Map<String, Value> row) {
            return base().matches("real|double precision")
                    && row.getOrDefault(name, Value.NULL).kind() == Value.Kind.STRING;
        }

        String schema(boolean optional, boolean asString) {
            return "{\"type\":\"%s\",\"optional\":%s,%s\"parameters\":{\"%s\":\"%s\"},\"field\":%s}"
                    .formatted(
                            asString
                                    ? "string"
                                    : NUMBERS.getOrDefault(base(), base().equals("bytea") ? "bytes" : "string"),
                            optional,
                            NAMES.containsKey(base())
                                    ? "\"name\":\"io.debezium." + NAMES.get(base()) + "\",\"version\":1,"
                                    : "",
                            ConnectSchema.EXACT_TYPE,
                            type,
                            JsonInput.quote(name));
        }

        private String base() {
            return ColumnType.of(type).base();
        }
    }

    public static ViewShape of(String view, List<TypedColumn> columns, List<String> key) {
        return new ViewShape(view, columns.stream().map(Column::of).toList(), key);
    }

    /** An expression of the JSON of the row {@code v}. */
    public String rowJson() {
        return json(columns);
    }

    /** The same of its key. */
    public String keyJson() {
        return json(keyColumns());
    }

    List<Column> keyColumns() {
        return key.stream()
                .flatMap(name -> columns.stream().filter(column -> column.name().equals(name)))
                .toList();
    }

    private static String json(List<Column> columns) {
        return "(SELECT to_json(r.*)::text COLLATE \"C\" FROM (SELECT "
                + Sql.list(columns, column -> column.value() + " AS " + Sql.name(column.name())) + ") r)";
    }
}
