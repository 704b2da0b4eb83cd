package dev.freshet.format.debezium;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.format.Shapes;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.sql.TypeNames;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A Kafka Connect schema, as JsonConverter writes it or as an Avro schema tells it. */
final class ConnectSchema {
    /** The parameter by which a view's topic names a column's type. Its strings are then PostgreSQL's own text. */
    static final String EXACT_TYPE = "freshet.type";

    /** An envelope, its row, a column, and the elements of an array. Avro's schemas may be recursive. */
    private static final int AVRO_DEPTH = 4;

    /** For a producer that writes none of Connect's own properties. */
    private static final Map<String, String> LOGICAL_TYPES = Map.of(
            "decimal",
            "Decimal",
            "date",
            "Date",
            "time-millis",
            "Time",
            "time-micros",
            "MicroTime",
            "timestamp-millis",
            "Timestamp",
            "timestamp-micros",
            "MicroTimestamp",
            "local-timestamp-millis",
            "Timestamp",
            "local-timestamp-micros",
            "MicroTimestamp",
            "uuid",
            "Uuid");

    private final Map<String, String> parameters = new HashMap<>();
    private final Map<String, ConnectSchema> fields = new LinkedHashMap<>();
    private String type = "";
    private String name = "";
    private String field = "";
    private boolean optional;
    private boolean hasDefault;
    private @Nullable String defaultText;
    private @Nullable ConnectSchema items;
    private Shapes.@Nullable Typing typing;
    private Shapes.@Nullable Typing withDefaultsForNull;

    ConnectSchema(JsonInput json) {
        json.fields(key -> {
            switch (key) {
                case "type" -> type = requireNonNullElse(json.text(), "");
                case "name" -> name = requireNonNullElse(json.text(), "");
                case "field" -> field = requireNonNullElse(json.text(), "");
                case "optional" -> optional = json.flag();
                case "default" -> {
                    Value given = json.value();
                    hasDefault = !given.isNull();
                    defaultText = hasDefault ? given.text() : null;
                }
                case "items" -> items = new ConnectSchema(json);
                case "parameters" -> json.row().forEach((parameter, value) -> parameters.put(parameter, value.text()));
                case "fields" -> json.list(() -> new ConnectSchema(json)).forEach(each -> fields.put(each.field, each));
                default -> {}
            }
        });
    }

    ConnectSchema(Schema avro) {
        this(avro, AVRO_DEPTH);
    }

    private ConnectSchema(Schema given, int depth) {
        optional = given.isNullable();
        Schema avro = given.isUnion()
                ? given.getTypes().stream()
                        .filter(member -> !member.isNullable())
                        .findFirst()
                        .orElse(given)
                : given;
        type = requireNonNullElse(
                avro.getProp("connect.type"),
                switch (avro.getType()) {
                    case INT -> "int32";
                    case LONG -> "int64";
                    case FIXED -> "bytes";
                    case ENUM -> "string";
                    case RECORD -> "struct";
                    default -> avro.getType().getName();
                });
        name = requireNonNullElse(
                avro.getProp("connect.name"),
                LOGICAL_TYPES.getOrDefault(String.valueOf(avro.getProp("logicalType")), ""));
        hasDefault = avro.getObjectProp("connect.default") != null;
        Optional.ofNullable(avro.getObjectProp("scale")).ifPresent(scale -> parameters.put("scale", scale.toString()));
        if (avro.getObjectProp("connect.parameters") instanceof Map<?, ?> stated) {
            stated.forEach((parameter, value) -> parameters.put(String.valueOf(parameter), String.valueOf(value)));
        }
        if (depth > 0 && avro.getType() == Schema.Type.ARRAY) {
            items = new ConnectSchema(avro.getElementType(), depth - 1);
        } else if (depth > 0 && avro.getType() == Schema.Type.RECORD) {
            avro.getFields().forEach(each -> fields.put(each.name(), new ConnectSchema(each.schema(), depth - 1)));
        }
    }

    String name() {
        return name;
    }

    /** The columns of an envelope. {@code replacesNull} says that the converter writes a column's default in place of NULL. */
    Shapes.Typing enveloped(boolean replacesNull) {
        ConnectSchema row = fields.getOrDefault("after", fields.get("before"));
        if (row == null || !replacesNull) {
            return row == null ? Shapes.Typing.NONE : row.columns();
        }
        if (withDefaultsForNull == null) {
            withDefaultsForNull =
                    new Shapes.Typing(this, column -> row.column(column).sendingForNull(row.sentForNull(column)));
        }
        return withDefaultsForNull;
    }

    private @Nullable String sentForNull(String column) {
        ConnectSchema schema = fields.get(column);
        return schema == null || !schema.optional || !schema.hasDefault
                ? null
                : requireNonNullElse(schema.defaultText, Shape.Field.ANY_DEFAULT);
    }

    /** The columns of a row. */
    Shapes.Typing columns() {
        if (typing == null) {
            typing = new Shapes.Typing(this, this::column);
        }
        return typing;
    }

    private Shape.Field column(String column) {
        ConnectSchema schema = fields.get(column);
        if (schema == null) {
            return Shape.Field.untyped(column);
        }
        return new Shape.Field(column, schema.encoding(), schema.postgresType(), schema.optional && !schema.hasDefault);
    }

    /** In the words of the {@code encodings} setting. */
    private String encoding() {
        if (parameters.containsKey(EXACT_TYPE) && type.equals("string")) {
            return Encodings.POSTGRES;
        }
        if (items != null) {
            return items.encoding() + "[]";
        }
        String logical = name.substring(name.lastIndexOf('.') + 1);
        String source =
                parameters.getOrDefault("__debezium.source.column.type", "").toUpperCase(Locale.ROOT);
        if (name.startsWith("org.apache.kafka.connect.data.") && !logical.equals("Decimal")) {
            return logical;
        }
        return switch (logical) {
            case "Decimal" -> "Decimal(" + parameters.getOrDefault("scale", "0") + ")";
            case "Bits" ->
                (source.equals("BIT") ? Encodings.FIXED_BITS : "Bits") + "(" + parameters.getOrDefault("length", "0")
                        + ")";
            case "" ->
                switch (source) {
                    case "CITEXT" -> Encodings.CITEXT;
                    case "BIGINT" -> Encodings.SIGNED;
                    case "NAME" -> Encodings.NAME;
                    default -> type;
                };
            default -> Encodings.isKnown(logical) ? logical : type;
        };
    }

    private @Nullable String postgresType() {
        String stated = statedType();
        if (stated != null) {
            return items == null ? stated : stated + "[]";
        }
        if (items != null) {
            String element = items.postgresType();
            return element == null ? null : element + "[]";
        }
        String encoding = encoding();
        String precision = parameters.get("connect.decimal.precision");
        if (encoding.startsWith("Decimal(")) {
            String sized = "numeric(" + precision + "," + parameters.get("scale") + ")";
            return precision == null || precision.length() > 3
                    ? "numeric"
                    : TypeNames.find(sized).orElse("numeric");
        }
        if (encoding.contains("Bits(")) {
            return encoding.matches("\\w+\\([1-9]\\d{0,5}\\)")
                    ? encoding.replaceFirst("\\w+", "bit varying")
                    : "bit varying";
        }
        return Encodings.postgresType(encoding);
    }

    /** With column.propagate.source.type the schema names the source's own type, which says more than the encoding. */
    private @Nullable String statedType() {
        if (parameters.containsKey(EXACT_TYPE)) {
            return TypeNames.find(parameters.get(EXACT_TYPE)).orElse("text");
        }
        String source = parameters
                .getOrDefault("__debezium.source.column.type", "")
                .toLowerCase(Locale.ROOT)
                .replaceFirst("^_", "");
        String length = parameters.getOrDefault("__debezium.source.column.length", "");
        String scale = parameters.getOrDefault("__debezium.source.column.scale", "0");
        boolean sized = length.matches("[1-9]\\d{0,2}");
        if (source.matches("bigint unsigned.*")) {
            return "numeric(20,0)";
        }
        if (source.matches("numeric|decimal.*|money") && !type.equals("bytes")) {
            return sized && !source.equals("money")
                    ? TypeNames.find("numeric(" + length + "," + scale + ")").orElse("numeric")
                    : "numeric";
        }
        if (source.equals("bpchar") && length.matches("[1-9]\\d{0,6}")) {
            return "character(" + length + ")";
        }
        return source.matches("json|jsonb|inet|cidr|macaddr8?|(int[48]|num|ts|tstz|date)range|tsvector")
                ? source
                : null;
    }
}
