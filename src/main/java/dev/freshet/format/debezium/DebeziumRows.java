package dev.freshet.format.debezium;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.TableChange;
import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.format.Shapes;
import dev.freshet.format.TableRules;
import dev.freshet.format.ValueRules;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.sql.TableName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes row changes of Debezium's rows: in their envelope, unwrapped, or as tombstones. */
final class DebeziumRows {
    private final TableRules tables;
    private final DebeziumTopics topics;
    private final Converter converter;
    private final Shapes shapes;
    private final Placeholders placeholders;
    private final RecordTables recordTables;

    DebeziumRows(TableRules tables, ValueRules values, DebeziumTopics topics, Converter converter) {
        this.tables = tables;
        this.topics = topics;
        this.converter = converter;
        this.shapes = new Shapes(tables);
        this.placeholders = new Placeholders(values.unavailableValue());
        this.recordTables = new RecordTables(topics.tables());
    }

    /** By the source's name. Flink writes an envelope with no {@code source}. */
    TableName tableOf(Format.Message message, Converter.Row key, Payload payload) {
        if (payload.table == null) {
            return recordTables.of(message, key).orElseThrow(() -> JsonInput.bad(RecordTables.unknown(message)));
        }
        TableName table = new TableName(payload.namespace(), payload.table);
        if (!key.fields().isEmpty()) {
            recordTables.learn(message, key, table);
        }
        return table;
    }

    RowChange enveloped(Format.Message message, Converter.Row key, Payload payload, TableName mirror) {
        Map<String, Value> before = payload.before == null ? new LinkedHashMap<>() : payload.before;
        Map<String, Value> after = "d".equals(payload.op) ? Map.of() : JsonInput.required(payload.after, "after");
        placeholders.markAbsent(before);
        boolean incomplete = placeholders.markAbsent(after);
        RowChange.Kind kind = switch (String.valueOf(payload.op)) {
            case "r" -> RowChange.Kind.INSERT;
            case "c" ->
                incomplete || message.header("__debezium.oldkey") != null ? RowChange.Kind.MOVE : RowChange.Kind.INSERT;
            case "u" -> RowChange.Kind.UPDATE;
            case "d" -> RowChange.Kind.DELETE;
            default -> throw JsonInput.bad("The op '" + payload.op + "' is not one of Debezium's");
        };
        Map<String, Value> own = own(key, after.isEmpty() ? before : after, mirror);
        if (kind == RowChange.Kind.MOVE) {
            // Connect writes headers as JSON, whichever converter the keys have.
            before = own(key(Converter.json(), message.header("__debezium.oldkey"), message), after, mirror);
        } else if (kind == RowChange.Kind.DELETE && before.isEmpty()) {
            before = own;
        }
        RowChange row = shapes.change(
                kind,
                mirror,
                typed(payload.typing(), payload.binlogFile != null),
                List.copyOf(own.keySet()),
                before,
                after);
        return payload.isFullSnapshot()
                ? new RowChange(kind, row.shape(), row.before(), row.after(), payload.ofSnapshot())
                : row;
    }

    /** An unwrapped row has no old image, so it replaces the row with its key. The fields that the transform adds begin with two underscores. */
    List<Event> flat(Format.Message message, Converter.Row value) {
        Converter.Row key = key(message);
        Function<String, Optional<String>> added =
                name -> Optional.ofNullable(value.fields().get("__" + name))
                        .or(() -> Optional.ofNullable(value.fields().get("__source_" + name)))
                        .map(Value::text)
                        .filter(text -> !text.isEmpty());
        Optional<TableName> named = added.apply("table")
                .flatMap(table ->
                        added.apply("schema").or(() -> added.apply("db")).map(schema -> new TableName(schema, table)));
        named.ifPresent(table -> recordTables.learn(message, key, table));
        TableName table = named.or(() -> recordTables.of(message, key))
                .orElseThrow(() -> JsonInput.bad(RecordTables.unknown(message)));
        if (!tables.includes(table.schema(), table.table())) {
            return List.of();
        }
        TableName mirror = tables.mirror(table);
        Map<String, Value> row = new LinkedHashMap<>(value.fields());
        row.keySet().removeIf(name -> name.startsWith("__"));
        Map<String, Value> own = own(key, row, mirror);
        if (own.isEmpty() && !topics.keyed().contains(mirror)) {
            throw JsonInput.bad("The record has no key, so nothing tells which row of " + table
                    + " it replaces. Declare the table's key, or exclude the table");
        }
        boolean incomplete = placeholders.markAbsent(row);
        boolean deleted = added.apply("deleted")
                .filter("true"::equalsIgnoreCase)
                .or(() -> added.apply("op").filter("d"::equals))
                .isPresent();
        Shapes.Typing typing =
                value.schema() == null ? Shapes.Typing.NONE : value.schema().columns();
        return List.of(Event.Changes.of(
                deleted
                        ? shapes.change(
                                RowChange.Kind.DELETE, mirror, typing, null, own.isEmpty() ? row : own, Map.of())
                        : shapes.change(
                                incomplete ? RowChange.Kind.UPDATE : RowChange.Kind.INSERT,
                                mirror,
                                typing,
                                List.copyOf(own.keySet()),
                                Map.of(),
                                row),
                Event.Order.ARRIVAL));
    }

    /** Most tombstones follow their delete and are dropped, so one that cannot be read is no fault yet. */
    List<Event> tombstone(Format.Message message) {
        if (message.key() == null) {
            return List.of();
        }
        Converter.Row key = key(message);
        Optional<TableName> table = recordTables.of(message, key);
        if (table.filter(known -> !tables.includes(known.schema(), known.table()))
                .isPresent()) {
            return List.of();
        }
        TableName mirror = tables.mirror(table.orElse(new TableName("", message.topic())));
        Map<String, Value> own = own(key, Map.of(), mirror);
        return List.of(Event.Changes.of(
                table.isEmpty() || own.isEmpty()
                        ? new TableChange.Unreadable(
                                mirror,
                                table.isEmpty()
                                        ? RecordTables.unknown(message) + "."
                                        : "The record is a tombstone, whose key is not in the source's format.")
                        : shapes.change(
                                RowChange.Kind.DELETE,
                                mirror,
                                key.schema() == null
                                        ? Shapes.Typing.NONE
                                        : key.schema().columns(),
                                null,
                                own,
                                Map.of()),
                Event.Order.TOMBSTONE));
    }

    Converter.Row key(Format.Message message) {
        return key(converter, message.key(), message);
    }

    private static Converter.Row key(Converter written, byte @Nullable [] bytes, Format.Message message) {
        try {
            return bytes == null || bytes.length == 0 ? Converter.Row.NONE : written.row(bytes, message, "key");
        } catch (FreshetException unread) {
            if (unread.code() != ErrorCode.BAD_RECORD) {
                throw unread;
            }
            // Another converter wrote it. The table's key must then be declared.
            return Converter.Row.NONE;
        }
    }

    /** Without the field that a router has added. Under another name than its usual one, only a declared key tells it from a column that the connector leaves out. */
    private Map<String, Value> own(Converter.Row key, Map<String, Value> row, TableName mirror) {
        Map<String, Value> own = new LinkedHashMap<>(key.fields());
        own.keySet()
                .removeIf(name -> name.equals(RecordTables.ROUTED_FROM)
                        || (!row.isEmpty()
                                && !row.containsKey(name)
                                && topics.keyed().contains(mirror)));
        return own;
    }

    /** Adds what MySQL's schemas do not say: that TIME is a duration, and that text has a collation. */
    private static Shapes.Typing typed(Shapes.Typing typing, boolean mysql) {
        return !mysql
                ? typing
                : new Shapes.Typing(typing.details(), column -> {
                    Shape.Field field = typing.field().apply(column);
                    return field.as(
                            field.encoding().matches("string|" + Encodings.ENUM) && "text".equals(field.type())
                                    ? Encodings.COLLATED
                                    : field.encoding().replaceFirst("^Bits", Encodings.FIXED_BITS),
                            "time without time zone".equals(field.type()) ? "interval" : field.type());
                });
    }
}
