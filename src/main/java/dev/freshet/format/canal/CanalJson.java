package dev.freshet.format.canal;

import static java.util.Objects.requireNonNullElse;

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
import dev.freshet.format.Shapes;
import dev.freshet.format.TableRules;
import dev.freshet.format.ValueRules;
import dev.freshet.format.json.JsonInput;
import dev.freshet.format.mysql.MysqlDdl;
import dev.freshet.format.mysql.MysqlType;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Rows, DDL and watermarks. TiCDC sends one row a record and its commitTs; Alibaba Canal sends many rows and no position. */
public final class CanalJson implements Format {
    /** TiCDC makes a topic for such an object, and never sends it a watermark. */
    private static final Pattern NO_TABLE = Pattern.compile(
            "(?is)\\s*(CREATE|DROP|ALTER)\\s+(?!TABLE|INDEX|UNIQUE)([^(]{0,300}\\s)?(VIEW|SEQUENCE)\\s");

    /** The fields of one record. */
    private static final class Fields {
        @Nullable
        String type;

        @Nullable
        String database;

        @Nullable
        String table;

        @Nullable
        String sql;

        @Nullable
        String gtid;

        boolean ddl;
        List<String> key = List.of();
        Map<String, Value> types = Map.of();
        List<Map<String, Value>> data = List.of();
        List<Map<String, Value>> old = List.of();

        Position.@Nullable CommitTs commit;

        @Nullable
        Long executedAt;

        @Nullable
        Long watermark;

        @Nullable
        String rowKey;

        boolean cut;

        Fields(JsonInput json) {
            json.fields(field -> read(json, field));
        }

        private void read(JsonInput json, String field) {
            switch (field) {
                case "type" -> type = json.text();
                case "database" -> database = json.text();
                case "table" -> table = json.text();
                case "sql" -> sql = json.text();
                case "gtid" -> gtid = json.text();
                case "isDdl" -> ddl = json.flag();
                case "pkNames" -> key = json.names();
                case "mysqlType" -> types = json.row();
                case "data" -> data = json.list(json::row);
                case "old" -> old = json.list(json::row);
                case "_tidb" -> json.fields(inner -> read(json, inner));
                case "es" -> executedAt = json.number();
                case "commitTs" ->
                    commit = Optional.ofNullable(json.number())
                            .map(Position.CommitTs::new)
                            .orElse(null);
                case "watermarkTs" -> watermark = json.number();
                case "rowkey" -> rowKey = json.text();
                case "onlyHandleKey" -> cut |= json.flag();
                case "claimCheckLocation" ->
                    cut |= !requireNonNullElse(json.text(), "").isEmpty();
                default -> {}
            }
        }
    }

    private final TableRules tables;
    private final ValueRules values;
    private final Shapes shapes;
    private final MysqlDdl.Dialect dialect;

    public CanalJson(TableRules tables, ValueRules values, MysqlDdl.Dialect dialect) {
        this.tables = tables;
        this.values = values;
        this.dialect = dialect;
        this.shapes = new Shapes(tables);
    }

    @Override
    public List<Event> decode(Message message) {
        Fields record = JsonInput.read(message.value(), Fields::new);
        if (record.ddl) {
            return ddl(record);
        }
        String type = JsonInput.required(record.type, "type");
        return switch (type) {
            case "TIDB_WATERMARK" ->
                List.of(new Event.Watermark(
                        new Position.CommitTs(JsonInput.required(record.watermark, "_tidb.watermarkTs"))));
            case "INSERT", "UPDATE", "DELETE" -> rows(record, RowChange.Kind.valueOf(type));
            case "XAROLLBACK" ->
                List.of(Event.Changes.of(
                        new TableChange.Warning(TableChange.Warning.ALL, DoubtCode.XA_ROLLED_BACK.of()),
                        Event.Order.ARRIVAL));
            // The text of a statement whose rows follow, and other news that is no change.
            case "QUERY", "GTID", "XACOMMIT", "MHEARTBEAT" -> List.of();
            default -> throw JsonInput.bad("The type '" + type + "' is not one of Canal's");
        };
    }

    @Override
    public boolean ignoresColumnCase() {
        return true;
    }

    @Override
    public @Nullable Doubt mismatch(Shape.Field field) {
        return dialect == MysqlDdl.Dialect.MYSQL
                        && MysqlType.parse(field.encoding()).isText()
                ? ColumnDefinition.IGNORES_CASE
                : null;
    }

    @Override
    public boolean mayFoldTableNames() {
        return dialect == MysqlDdl.Dialect.MYSQL && values.lowerCaseTableNames() == null;
    }

    /** TiCDC's rows give a type without its parameters; DDL gave them. */
    @Override
    public ValueReader reader(Shape.Field field, ColumnDefinition column) {
        MysqlType sent = MysqlType.parse(field.encoding());
        MysqlType type =
                sent.arguments().isEmpty() && column.sourceType() != null ? MysqlType.parse(column.sourceType()) : sent;
        return type.reader(ColumnType.of(column.type()), values);
    }

    private List<Event> ddl(Fields record) {
        String sql = JsonInput.required(record.sql, "sql");
        TableName named = new TableName(requireNonNullElse(record.database, ""), requireNonNullElse(record.table, ""));
        List<TableChange> read =
                new MysqlDdl(named, values, record.commit == null ? dialect : MysqlDdl.Dialect.TIDB).read(sql);
        Long time = record.commit == null ? record.executedAt : Long.valueOf(record.commit.value());
        List<Change> local = read.stream()
                .flatMap(change -> tables.localize(change).stream())
                .map(Change.class::cast)
                .toList();
        List<Event> events = new ArrayList<>();
        if (!local.isEmpty()) {
            events.add(new Event.Changes(
                    local,
                    new Event.Order(
                            null,
                            Event.Order.DDL,
                            record.commit,
                            time == null
                                    ? null
                                    : Sql.digest(
                                            named + "\0" + time + "\0" + sql + requireNonNullElse(record.gtid, ""))),
                    sql));
        }
        boolean schemaGone = read.stream().anyMatch(TableChange.DropSchema.class::isInstance);
        boolean gone = NO_TABLE.matcher(sql).lookingAt()
                || read.stream()
                        .anyMatch(change ->
                                change instanceof TableChange.DropTable || change instanceof TableChange.RenameTable);
        if (record.commit != null && (gone || schemaGone)) {
            events.add(new Event.TableGone(record.commit, schemaGone));
        }
        return events;
    }

    private List<Event> rows(Fields record, RowChange.Kind kind) {
        String database = JsonInput.required(record.database, "database");
        String name = JsonInput.required(record.table, "table");
        if (!tables.includes(database, name)) {
            return List.of();
        }
        TableName table = tables.mirror(database, name);
        if (record.cut || record.data.isEmpty()) {
            String cause = record.cut
                    ? "TiCDC cut a row of " + table
                            + " down to its key, because it was too large. Raise the changefeed's max-message-bytes, and load the table."
                    : "The field 'data' holds no row.";
            return List.of(event(record, new TableChange.Unreadable(table, cause), Event.Order.INSERTS));
        }
        List<Event> events = new ArrayList<>();
        for (int at = 0; at < record.data.size(); at++) {
            Map<String, Value> row = record.data.get(at);
            // What old leaves out is unchanged.
            Map<String, Value> before = new LinkedHashMap<>(row);
            before.putAll(kind == RowChange.Kind.UPDATE && at < record.old.size() ? record.old.get(at) : Map.of());
            boolean moved = record.commit != null
                    && record.key.stream().anyMatch(column -> !Objects.equals(before.get(column), row.get(column)));
            if (kind == RowChange.Kind.DELETE || moved) {
                // It may be cut down to its key with no flag, so it says nothing of the table's columns.
                events.add(event(
                        record,
                        shapes.change(RowChange.Kind.DELETE, table, typing(record), null, before, Map.of()),
                        Event.Order.DELETES));
            }
            if (kind == RowChange.Kind.INSERT || moved) {
                events.add(event(
                        record,
                        shapes.change(RowChange.Kind.INSERT, table, typing(record), record.key, Map.of(), row),
                        Event.Order.INSERTS));
            } else if (kind == RowChange.Kind.UPDATE) {
                events.add(event(
                        record,
                        shapes.change(kind, table, typing(record), record.key, before, row),
                        Event.Order.UPDATES));
            }
        }
        if (record.commit != null || events.size() == 1) {
            return events;
        }
        // The rows of one of Canal's records are those of one statement, and stay together.
        return List.of(new Event.Changes(
                events.stream()
                        .flatMap(event -> ((Event.Changes) event).changes().stream())
                        .toList(),
                Event.Order.ARRIVAL));
    }

    private static Event event(Fields record, Change change, long phase) {
        UUID identity = record.rowKey == null || !record.key.isEmpty()
                ? null
                : Sql.digest(change.table() + "\0" + phase + record.rowKey);
        return Event.Changes.of(change, new Event.Order(null, phase, record.commit, identity));
    }

    private static Shapes.Typing typing(Fields record) {
        Map<String, Value> types = record.types;
        return new Shapes.Typing(types, column -> {
            String type = types.getOrDefault(column, Value.NULL).text();
            return new Shape.Field(column, type, MysqlType.parse(type).postgres(), false);
        });
    }
}
