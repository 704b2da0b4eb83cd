package dev.freshet.format.freshet;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Bounds;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partition;
import dev.freshet.event.Partitioning;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.Value;
import dev.freshet.format.ValueRules;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypeNames;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One object of the format, read field by field in any order. Fields that it does not know are passed over. */
final class Operation {
    private static final Map<String, Partitioning.Kind> PARTITION_KINDS = Map.of(
            "range", Partitioning.Kind.RANGE, "list", Partitioning.Kind.LIST, "opaque", Partitioning.Kind.OPAQUE);

    private final Map<String, Value> fields = new HashMap<>();
    private @Nullable Map<String, Value> before;
    private @Nullable Map<String, Value> after;

    Operation(JsonInput json) {
        json.fields(name -> {
            switch (name) {
                case "before" -> before = json.isNull() ? null : json.row();
                case "after" -> after = json.isNull() ? null : json.row();
                default -> fields.put(name, json.value());
            }
        });
    }

    String name() {
        return required("op");
    }

    @Nullable
    String transaction() {
        return text("txn");
    }

    TableName table() {
        return table("table", "schema");
    }

    /** An update may leave it out where the key does not change. */
    Map<String, Value> before(RowChange.Kind kind) {
        return kind == RowChange.Kind.UPDATE && before == null ? Map.of() : JsonInput.required(before, "before");
    }

    Map<String, Value> after() {
        return JsonInput.required(after, "after");
    }

    TableChange tableChange(ValueRules rules) {
        return switch (name()) {
            case "create_table" ->
                new TableChange.CreateTable(
                        table(), definition(rules), partitions(), flag("ifAbsent"), announced(), false, null);
            case "truncate_table" -> new TableChange.TruncateTable(table());
            case "drop_table" -> new TableChange.DropTable(table());
            case "rename_table" -> new TableChange.RenameTable(table(), table("to", "toSchema"));
            case "set_partitions" -> new TableChange.Repartition(table(), partitioning(), partitions());
            case "add_partition" -> new TableChange.AddPartition(table(), partition());
            case "truncate_partition", "drop_partition" ->
                new TableChange.RemoveRows(
                        table(),
                        required("partition"),
                        hasBounds() ? bounds() : null,
                        name().equals("drop_partition"),
                        false);
            case "exchange_partition" ->
                new TableChange.ExchangePartition(table(), required("partition"), table("with", "withSchema"));
            case "add_column" -> new TableChange.AddColumn(table(), column().asColumn(rules));
            case "alter_column" -> new TableChange.AlterColumn(table(), column().asColumn(rules));
            case "rename_column" -> new TableChange.RenameColumn(table(), column().required("name"), required("to"));
            case "drop_column" -> new TableChange.DropColumn(table(), column().required("name"));
            case "warn" -> new TableChange.Warning(table(), DoubtCode.REPORTED.of(required("cause")));
            case "set_key" -> new TableChange.ChangeKey(table(), key());
            case "unreproducible" ->
                new TableChange.Unreproducible(
                        table(),
                        required("cause"),
                        flag("harmlessIfEmpty")
                                ? TableChange.Unreproducible.Matters.IF_ANY_ROWS
                                : TableChange.Unreproducible.Matters.IF_MIRRORED,
                        text("ofColumn"));
            default -> throw JsonInput.bad("The op '" + name() + "' is not one of freshet-json's");
        };
    }

    private TableDefinition definition(ValueRules rules) {
        JsonInput.required(text("columns"), "columns");
        List<ColumnDefinition> columns = objects("columns").stream()
                .map(column -> column.asColumn(rules))
                .toList();
        return new TableDefinition(columns, key(), partitioning());
    }

    private ColumnDefinition asColumn(ValueRules rules) {
        String type = TypeNames.canonical(required("type"));
        Value given = fields.getOrDefault("default", Value.NULL);
        String value = given.isNull()
                ? text("defaultText")
                : FreshetJson.reader(ColumnType.of(type), rules).read(given);
        return new ColumnDefinition(required("name"), type, value, null).mismatched(mismatch());
    }

    /** The source script says which use of the column would differ. With no word on that, any may. */
    private @Nullable Doubt mismatch() {
        String words = text("mismatch");
        String cure = "Give the source a database connection";
        return words == null
                ? null
                : switch (requireNonNullElse(text("differsIn"), "")) {
                    case "order" -> DoubtCode.SORTS_OTHERWISE.of(cure);
                    case "comparison" -> DoubtCode.COMPARES_OTHERWISE.of(cure);
                    default -> DoubtCode.COLUMN_REPORTED.of(words);
                };
    }

    private TableChange.CreateTable.@Nullable Announced announced() {
        Function<String, List<List<String>>> keys =
                field -> JsonInput.read(required(field), json -> json.list(json::names));
        return text("unique") == null
                ? null
                : new TableChange.CreateTable.Announced(
                        keys.apply("unique"), keys.apply("uniqueAtCommit"), flag("filled"));
    }

    private @Nullable Partitioning partitioning() {
        String name = requireNonNullElse(text("partitionKind"), "range").toLowerCase(Locale.ROOT);
        Partitioning.Kind kind = PARTITION_KINDS.get(name);
        if (kind == null) {
            throw JsonInput.bad("The partitionKind '" + name + "' is not range or list");
        }
        String column = text("partitionBy");
        if (kind == Partitioning.Kind.OPAQUE) {
            return Partitioning.OPAQUE;
        }
        return column == null ? null : Partitioning.by(kind, column);
    }

    private List<Partition> partitions() {
        return objects("partitions").stream().map(Operation::partition).toList();
    }

    private Partition partition() {
        return new Partition(
                required("partition"), bounds(), text("leafSchema") == null ? null : table("partition", "leafSchema"));
    }

    private boolean hasBounds() {
        return Stream.of("from", "to", "values", "bounds").anyMatch(fields::containsKey);
    }

    private Bounds bounds() {
        String special = text("bounds");
        if (special != null) {
            return special.equals("rest") ? new Bounds.Rest() : new Bounds.Unknown();
        }
        String values = text("values");
        return values == null
                ? Bounds.Range.of(text("from"), text("to"))
                : Bounds.Values.of(JsonInput.read(values, json -> json.<@Nullable String>list(json::text)));
    }

    private List<String> key() {
        String key = text("key");
        return key == null ? List.of() : JsonInput.read(key, JsonInput::names);
    }

    private Operation column() {
        return JsonInput.read(required("column"), Operation::new);
    }

    private List<Operation> objects(String field) {
        String array = text(field);
        return array == null ? List.of() : JsonInput.read(array, json -> json.list(() -> new Operation(json)));
    }

    /** With the schema in a field of its own, either name may hold a dot. */
    private TableName table(String field, String schemaField) {
        String schema = text(schemaField);
        return schema == null ? TableName.parse(required(field)) : new TableName(schema, required(field));
    }

    private boolean flag(String field) {
        return "true".equals(text(field));
    }

    private String required(String field) {
        return JsonInput.required(text(field), field);
    }

    private @Nullable String text(String field) {
        Value value = fields.getOrDefault(field, Value.NULL);
        return value.isNull() ? null : value.text();
    }
}
