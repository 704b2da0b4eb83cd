package dev.freshet.format.freshet;

import dev.freshet.event.Change;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.format.PostgresText;
import dev.freshet.format.Shapes;
import dev.freshet.format.TableRules;
import dev.freshet.format.ValueRules;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One object a record: a row change, DDL, or the end of a transaction. */
public final class FreshetJson implements Format {
    private final TableRules tables;
    private final ValueRules values;
    private final Shapes shapes;

    public FreshetJson(TableRules tables, ValueRules values) {
        this.tables = tables;
        this.values = values;
        this.shapes = new Shapes(tables);
    }

    @Override
    public List<Event> decode(Message message) {
        Operation operation = JsonInput.read(message.value(), Operation::new);
        String transaction = operation.transaction();
        if (operation.name().equals("commit")) {
            return List.of(new Event.Commit(JsonInput.required(transaction, "txn")));
        }
        if (operation.name().equals("abort")) {
            return List.of(new Event.Abort(JsonInput.required(transaction, "txn")));
        }
        Optional<Change> change = change(operation);
        return change.isEmpty()
                ? List.of()
                : List.of(Event.Changes.of(change.get(), new Event.Order(transaction, 0, null, null)));
    }

    @Override
    public boolean rowsDescribeTables() {
        return false;
    }

    @Override
    public ValueReader reader(Shape.Field field, ColumnDefinition column) {
        return reader(ColumnType.of(column.type()), values);
    }

    static ValueReader reader(ColumnType type, ValueRules rules) {
        if (type.isArray()) {
            ValueReader element = reader(type.element(), rules);
            return value -> value.isArray()
                    ? PostgresText.array(value, !type.element().isJson(), element)
                    : rules.text(value.text());
        }
        if (type.isJson()) {
            return value ->
                    value.kind() == Value.Kind.STRING ? JsonInput.quote(rules.text(value.text())) : value.text();
        }
        boolean dated = type.base().matches("date|timestamp.*");
        return value -> {
            if (value.isArray() || value.isObject()) {
                throw ValueRules.refusal("a JSON array or object is no value of the type " + type.name());
            }
            return dated ? rules.date(rules.text(value.text())) : rules.text(value.text());
        };
    }

    private Optional<Change> change(Operation operation) {
        RowChange.Kind kind = switch (operation.name()) {
            case "insert" -> RowChange.Kind.INSERT;
            case "update" -> RowChange.Kind.UPDATE;
            case "delete" -> RowChange.Kind.DELETE;
            default -> null;
        };
        if (kind == null) {
            return tables.localize(operation.tableChange(values)).map(Change.class::cast);
        }
        TableName table = operation.table();
        if (!tables.includes(table.schema(), table.table())) {
            return Optional.empty();
        }
        Map<String, Value> before = kind == RowChange.Kind.INSERT ? Map.of() : operation.before(kind);
        Map<String, Value> after = kind == RowChange.Kind.DELETE ? Map.of() : operation.after();
        return Optional.of(shapes.change(kind, tables.mirror(table), Shapes.Typing.NONE, null, before, after));
    }
}
