package dev.freshet.format.debezium;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.FreshetException;
import dev.freshet.event.Change;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.TableChange;
import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.format.TableRules;
import dev.freshet.format.ValueRules;
import dev.freshet.format.freshet.LogicalMessages;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells Debezium's kinds of record apart, and gives each its place in the order: rows, truncates, DDL, messages, transactions and heartbeats. */
public final class DebeziumFormat implements Format {

    /** END names a logical message by a Java object's default text. */
    private static final Pattern MESSAGE_COLLECTION =
            Pattern.compile(".*LogicalDecodingMessage.*|LOGICAL_DECODING_MESSAGE");

    /** The fields by which an envelope, DDL, a transaction's record and a logical message are known. */
    private static final List<Set<String>> OTHER_KINDS = List.of(
            Set.of("op", "before", "after"),
            Set.of("source", "ddl", "databaseName"),
            Set.of("status", "event_count", "data_collections"),
            Set.of("op", "source", "message"));

    /** The connectors whose transactions and snapshots are known to be ordered rightly. */
    private static final Set<String> ORDERED = Set.of("postgresql", "mysql", "mariadb", ViewRecords.CONNECTOR);

    private final TableRules tables;
    private final ValueRules values;
    private final DebeziumTopics topics;
    private final Converter converter;
    private final DebeziumRows rows;
    private final LogicalMessages messages;

    public DebeziumFormat(TableRules tables, ValueRules values, DebeziumTopics topics, Converter converter) {
        this.tables = tables;
        this.values = values;
        this.topics = topics;
        this.converter = converter;
        this.rows = new DebeziumRows(tables, values, topics, converter);
        this.messages = new LogicalMessages(tables, values);
    }

    @Override
    public List<Event> decode(Message message) {
        if (topics.flat()) {
            Converter.Row value = converter.row(message.value(), message, "value");
            // The transform leaves the other kinds of record as they are.
            if (!value.fields().isEmpty()
                    && !value.fields().keySet().equals(Set.of("ts_ms"))
                    && OTHER_KINDS.stream().noneMatch(value.fields().keySet()::containsAll)) {
                return rows.flat(message, value);
            }
        }
        Payload payload = converter.payload(message);
        if (payload.isEmpty()) {
            return tombstone(message);
        } else if (payload.isHeartbeat()) {
            return topics.heartbeats()
                    ? List.of(Event.Changes.of(
                            TableChange.Marker.heartbeat(requireNonNull(payload.time)), Event.Order.ARRIVAL))
                    : List.of();
        } else if (payload.ddl != null) {
            return new SchemaChanges(tables, values, topics).read(payload, payload.ddl);
        } else if (payload.op == null && ("BEGIN".equals(payload.status) || "END".equals(payload.status))) {
            return List.of(boundary(payload));
        } else if (payload.op == null) {
            throw JsonInput.bad(
                    "The field 'op' is missing. If a transform has unwrapped the rows, set the source's envelope to flat");
        }
        return change(message, payload, payload.op);
    }

    @Override
    public List<Event> tombstone(Message message) {
        return rows.tombstone(message);
    }

    /** A declared encoding counts when the value is read, so it also ends a halt at a record that is stored already. */
    @Override
    public Shape.Field described(TableName mirror, Shape.Field field) {
        String declared = field.encoding().isEmpty() ? values.encodings().get(mirror + "." + field.name()) : null;
        return declared == null ? field : field.as(declared, field.type());
    }

    @Override
    public ValueReader reader(Shape.Field field, ColumnDefinition column) {
        ColumnType type = ColumnType.of(column.type());
        if (column.origin() == null || !field.encoding().isEmpty() || type.isArray()) {
            return Encodings.reader(field.encoding(), type, values);
        }
        ColumnType carried = ColumnType.of(column.origin().carried());
        Map<String, ValueReader> readers = new HashMap<>();
        return value -> readers.computeIfAbsent(
                        InferredEncodings.of(value, carried), encoding -> Encodings.reader(encoding, type, values))
                .read(value);
    }

    @Override
    public @Nullable Predicate<@Nullable String> suspect(Shape.Field field, ColumnDefinition column) {
        return Fidelities.suspect(field, column);
    }

    @Override
    public @Nullable Doubt mismatch(Shape.Field field) {
        String cure = "Give the source a database connection";
        return switch (field.encoding()) {
            case Encodings.COLLATED -> ColumnDefinition.IGNORES_CASE;
            case Encodings.ENUM -> DoubtCode.SORTS_OTHERWISE.of(cure);
            case Encodings.CITEXT -> DoubtCode.COMPARES_OTHERWISE.of(cure);
            default -> null;
        };
    }

    @Override
    public boolean mayFoldTableNames() {
        return values.lowerCaseTableNames() == null;
    }

    @Override
    public Fidelity fidelity(Shape.Field field, ColumnDefinition column) {
        return Fidelities.of(field, column);
    }

    /** Returns a declared encoding, if it is one. */
    public static String checkEncoding(String encoding) {
        String element = encoding.replaceFirst("\\[]$", "");
        if (!Encodings.isKnown(element) && !element.matches("(Decimal|Bits)\\(\\d{1,4}\\)")) {
            throw new IllegalArgumentException("'" + encoding
                    + "' is not one of Debezium's encodings, such as MicroTimestamp, Decimal(2) or string");
        }
        return encoding;
    }

    private Event boundary(Payload payload) {
        String transaction = JsonInput.required(payload.transactionId(), "id");
        if ("BEGIN".equals(payload.status)) {
            return new Event.Begin(transaction);
        }

        Map<String, Long> counts = new LinkedHashMap<>(payload.collections);
        counts.keySet().removeIf(name -> MESSAGE_COLLECTION.matcher(name).matches());
        long rows = counts.values().stream().mapToLong(Long::longValue).sum();
        long all = JsonInput.required(payload.eventCount, "event_count");
        return new Event.End(transaction, payload.commitPosition(), counts, all - rows, payload.time);
    }

    private List<Event> change(Message message, Payload payload, String op) {
        if ("TiCDC".equals(payload.connector)) {
            throw JsonInput.bad("This is TiCDC's Debezium dialect; have the changefeed send canal-json");
        }
        if (topics.counted() && payload.connector != null && !ORDERED.contains(payload.connector)) {
            throw JsonInput.bad("The service cannot order the transactions of the connector for '" + payload.connector
                    + "'. Take transaction-topic off the source, and its records apply as they arrive");
        }
        if (op.equals("m")) {
            return List.of(logicalMessage(payload));
        }
        if (topics.flat() && !op.equals("t")) {
            throw JsonInput.bad("The record has Debezium's envelope. Take 'envelope: flat' off the source");
        }
        Converter.Row key = rows.key(message);
        TableName source = rows.tableOf(message, key, payload);
        if (!tables.includes(source.schema(), requireNonNullElse(payload.table, source.table()))) {
            // The one row that says that the snapshot is over may be of such a table.
            return payload.isFullSnapshot() && payload.ofSnapshot().last()
                    ? List.of(Event.Changes.of(RowChange.endOf(payload.ofSnapshot()), Event.Order.ARRIVAL))
                    : List.of();
        }
        TableName table = tables.mirror(source);
        Change change;
        try {
            change = op.equals("t")
                    ? new TableChange.TruncateTable(table)
                    : rows.enveloped(message, key, payload, table);
        } catch (FreshetException error) {
            change = new TableChange.Unreadable(table, error.getMessage());
        }
        List<Change> changes = change instanceof RowChange row ? Doubts.with(row, payload, values) : List.of(change);
        boolean binlog = payload.position() instanceof Position.Binlog;
        if (op.equals("r") || payload.isFullSnapshot()) {
            // Snapshot rows are outside every transaction's count, also where an incremental one carries a block.
            boolean flagged = binlog && payload.isOfSnapshot() && !"true".equals(payload.snapshot);
            return List.of(new Event.Changes(changes, flagged ? edgeOfSnapshot(payload, table) : Event.Order.ARRIVAL));
        }
        return List.of(new Event.Changes(
                changes, binlog && op.equals("t") ? SchemaChanges.order(payload, change) : order(payload, change)));
    }

    /** On an idle MySQL, a snapshot that starts over has the same position. Only a table's first or last row, sent twice, shows it. */
    private static Event.Order edgeOfSnapshot(Payload payload, TableName table) {
        return new Event.Order(null, 0, null, Sql.digest(payload.position() + "\0" + table + "\0" + payload.snapshot));
    }

    private Event logicalMessage(Payload payload) {
        List<Change> changes = new ArrayList<>(
                messages.read(payload.prefix, () -> content(payload), table -> topics.delivers(payload, table)));
        if (topics.counted() && payload.totalOrder == null) {
            List.copyOf(changes).stream()
                    .filter(TableChange::removesRows)
                    .forEach(change -> changes.add(
                            new TableChange.Warning(change.table(), DoubtCode.DDL_OUTSIDE_TRANSACTION.of())));
        }
        return new Event.Changes(changes, order(payload, payload.prefix + ":" + payload.content));
    }

    private static byte[] content(Payload payload) {
        try {
            return Base64.getDecoder().decode(JsonInput.required(payload.content, "message.content"));
        } catch (IllegalArgumentException unread) {
            throw JsonInput.bad(
                    "The field 'message.content' is not Base64; leave the connector's binary.handling.mode at bytes");
        }
    }

    private static Event.Order order(Payload payload, Object content) {
        if (payload.transaction == null || payload.totalOrder == null) {
            // A copy from the source goes by the id.
            return payload.transactionNumber == null
                    ? Event.Order.ARRIVAL
                    : new Event.Order(payload.transactionNumber.toString(), 0, null, null);
        }
        String collection =
                "m".equals(payload.op) && !payload.isOfView() ? null : payload.namespace() + "." + payload.table;
        return new Event.Order(
                payload.transactionId(), payload.totalOrder, payload.position(), identity(content), collection);
    }

    private static UUID identity(Object content) {
        if (!(content instanceof RowChange row)) {
            return Sql.digest(content.toString());
        }
        StringBuilder text = new StringBuilder(row.table().toString()).append(row.kind());
        for (List<Value> image : List.of(row.before(), row.after())) {
            image.forEach(value -> text.append('\0').append(value.kind()).append(value.text()));
        }
        return Sql.digest(text.toString());
    }
}
