package dev.freshet.format.debezium;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.format.Shapes;
import dev.freshet.format.json.Input;
import dev.freshet.format.json.JsonInput;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields of a Debezium value, whichever topic it came from. */
final class Payload {
    private static final Shapes.Typing UNDESCRIBED_WITH_DEFAULTS = new Shapes.Typing(
            Shape.Field.ANY_DEFAULT, column -> Shape.Field.untyped(column).sendingForNull(Shape.Field.ANY_DEFAULT));

    /** Null where the record has no schema. */
    @Nullable
    ConnectSchema described;

    /** How many fields it has, known or not. */
    private int fields;

    @Nullable
    String op;

    @Nullable
    Map<String, Value> before;

    @Nullable
    Map<String, Value> after;

    // source
    @Nullable
    String connector;

    @Nullable
    String topicPrefix;

    @Nullable
    String version;

    @Nullable
    String database;

    @Nullable
    String schema;

    @Nullable
    String table;

    @Nullable
    String snapshot;

    @Nullable
    Long lsn;

    @Nullable
    Long transactionNumber;

    @Nullable
    String binlogFile;

    @Nullable
    Long binlogOffset;

    @Nullable
    Long sourceTime;

    @Nullable
    String gtid;

    /** Whether it has a field for MySQL's thread, and nothing in it. */
    boolean lacksThread;

    // transaction
    @Nullable
    String transaction;

    @Nullable
    Long totalOrder;

    // the transaction topic
    @Nullable
    String status;

    @Nullable
    Long eventCount;

    @Nullable
    Long time;

    final Map<String, Long> collections = new LinkedHashMap<>();

    // a logical message
    @Nullable
    String prefix;

    @Nullable
    String content;

    // MySQL's schema change topic
    @Nullable
    String ddl;

    @Nullable
    String ddlDatabase;

    /** The table that it is about, as in "shop"."orders". A rename's new name comes first. */
    @Nullable
    String ddlTable;

    Payload(@Nullable ConnectSchema described) {
        this.described = described;
    }

    /** As some converters write a tombstone. */
    boolean isEmpty() {
        return fields == 0;
    }

    /** A heartbeat has nothing but the time. */
    boolean isHeartbeat() {
        return fields == 1 && time != null;
    }

    Shapes.Typing typing() {
        // In a change, the connector leaves this field NULL, and its default is "false".
        boolean replacesNull = "false".equals(snapshot) && !isOfView();
        return described != null
                ? described.enveloped(replacesNull)
                : replacesNull ? UNDESCRIBED_WITH_DEFAULTS : Shapes.Typing.NONE;
    }

    /** Reads the fields that it knows, and passes over any other. */
    void read(Input json, String field) {
        fields += field.equals("payload") ? 0 : 1;
        switch (field) {
            case "payload" -> json.fields(inner -> read(json, inner));
            case "op" -> op = json.text();
            case "before" -> before = json.isNull() ? null : json.row();
            case "after" -> after = json.isNull() ? null : json.row();
            case "source" -> json.fields(inner -> readSource(json, inner));
            case "transaction", "message" -> json.fields(inner -> read(json, inner));
            case "id" -> transaction = json.text();
            case "total_order" -> totalOrder = json.number();
            case "ts_ms" -> time = json.number();
            case "status" -> status = json.text();
            case "event_count" -> eventCount = json.number();
            case "data_collections" -> json.list(json::row).forEach(this::addCollection);
            case "prefix" -> prefix = json.text();
            case "content" -> content = json.text();
            case "ddl" -> ddl = json.text();
            case "tableChanges" ->
                json.list(json::row).stream()
                        .findFirst()
                        .map(change -> change.get("id"))
                        .ifPresent(id -> ddlTable = id.text());
            case "databaseName" -> ddlDatabase = json.text();
            default -> {}
        }
    }

    /** PostgreSQL's id is {@code txId:LSN}, and the LSN differs among BEGIN, END and each row. */
    @Nullable
    String transactionId() {
        return transaction != null && isPostgresId(transaction)
                ? transaction.substring(0, transaction.indexOf(':'))
                : transaction;
    }

    /** MySQL's END has no position that survives a failover. */
    @Nullable
    Position commitPosition() {
        return transaction != null && isPostgresId(transaction)
                ? new Position.Lsn(Long.parseLong(transaction.substring(transaction.indexOf(':') + 1)))
                : null;
    }

    /** The place of this change in the source's log. */
    @Nullable
    Position position() {
        if (binlogFile == null || binlogOffset == null) {
            return lsn == null ? null : new Position.Lsn(lsn);
        }
        String number = binlogFile.substring(binlogFile.lastIndexOf('.') + 1);
        return number.matches("\\d{1,7}") ? new Position.Binlog(Long.parseLong(number), binlogOffset) : null;
    }

    String namespace() {
        return JsonInput.required(schema == null || schema.isEmpty() ? database : schema, "source.schema");
    }

    /** Whether it is from the topic of another installation's view. */
    boolean isOfView() {
        return ViewRecords.CONNECTOR.equals(connector);
    }

    boolean isOfSnapshot() {
        return snapshot != null && !snapshot.equals("false") && !snapshot.equals("incremental");
    }

    boolean isFullSnapshot() {
        // Old MySQL connectors snapshot with c.
        return isOfSnapshot() && ("r".equals(op) || "c".equals(op));
    }

    RowChange.Snapshot ofSnapshot() {
        return new RowChange.Snapshot(
                requireNonNullElse(Position.toStored(position()), 0L),
                requireNonNullElse(transactionNumber, 0L),
                "last".equals(snapshot));
    }

    private static boolean isPostgresId(String id) {
        int colon = id.indexOf(':');
        return colon > 0
                && colon < id.length() - 1
                && id.length() - colon < 20
                && id.chars()
                                .filter(character -> character < '0' || character > '9')
                                .count()
                        == 1;
    }

    private void readSource(Input json, String field) {
        switch (field) {
            case "ts_ms" -> sourceTime = json.number();
            case "version" -> version = json.text();
            case "gtid" -> gtid = json.text();
            case "thread" -> lacksThread = json.isNull();
            case "connector" -> connector = json.text();
            case "name" -> topicPrefix = json.text();
            case "db" -> database = json.text();
            case "schema" -> schema = json.text();
            case "table" -> table = json.text();
            case "snapshot" -> snapshot = json.text();
            case "lsn" -> lsn = json.number();
            case "txId" -> transactionNumber = json.number();
            case "file" -> binlogFile = json.text();
            case "pos" -> binlogOffset = json.number();
            default -> {}
        }
    }

    private void addCollection(Map<String, Value> entry) {
        String count =
                JsonInput.required(entry.get("event_count"), "event_count").text();
        if (!count.matches("\\d{1,18}")) {
            throw JsonInput.bad("The field 'event_count' must be a whole number");
        }
        collections.merge(
                JsonInput.required(entry.get("data_collection"), "data_collection")
                        .text(),
                Long.valueOf(count),
                Long::sum);
    }
}
