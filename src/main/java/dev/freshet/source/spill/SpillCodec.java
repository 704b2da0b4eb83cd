package dev.freshet.source.spill;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Change;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.TableChange;
import dev.freshet.event.Value;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;

/**
 * The text in which the spill keeps a record's changes: a run of items, each a tag, a length, a colon and that many
 * characters. A row names its shape by a digest, since the shape is often longer than the row.
 *
 * <p>The tags are a stored format. One keeps its meaning for good, and a new kind of item takes a new tag.
 */
final class SpillCodec {
    /** A regular expression that finds every shape's digest in the text, and perhaps a value that looks like one. */
    static final String SHAPE_REFERENCE = "[IUDM]32:([0-9a-f]{32})";

    private static final StoredFormat<TableChange> DDL = StoredFormat.of("ddl", 2, TableChange.class);
    private static final char STATEMENT = 'S';
    private static final char TABLE_CHANGE = 'T';
    private static final char SNAPSHOT = 'P';
    private static final char AFTER = '>';
    private static final char END = '.';
    private static final Map<RowChange.Kind, Character> ROWS = Map.of(
            RowChange.Kind.INSERT,
            'I',
            RowChange.Kind.UPDATE,
            'U',
            RowChange.Kind.DELETE,
            'D',
            RowChange.Kind.MOVE,
            'M');

    static String encode(Event.Changes event, Function<Shape, String> digest) {
        StringBuilder text = new StringBuilder(128);
        if (event.statement() != null) {
            appendItem(text, STATEMENT, Sql.storable(event.statement()));
        }
        for (Change change : event.changes()) {
            if (change instanceof RowChange row) {
                appendItem(text, requireNonNull(ROWS.get(row.kind())), digest.apply(row.shape()));
                if (row.snapshot() != null) {
                    appendItem(
                            text,
                            SNAPSHOT,
                            row.snapshot().position() + " " + row.snapshot().attempt() + " "
                                    + row.snapshot().last());
                }
                row.before().forEach(value -> appendValue(text, value));
                appendItem(text, AFTER, "");
                row.after().forEach(value -> appendValue(text, value));
                appendItem(text, END, "");
            } else {
                appendItem(text, TABLE_CHANGE, DDL.write((TableChange) change));
            }
        }
        return text.toString();
    }

    static Event.Changes decode(String text, Function<String, Shape> shapes) {
        Items items = new Items(text);
        List<Change> changes = new ArrayList<>(1);
        String statement = null;
        while (items.next()) {
            switch (items.tag) {
                case STATEMENT -> statement = items.body;
                case TABLE_CHANGE -> changes.add(DDL.read(items.body));
                case 'I' -> changes.add(decodeRow(RowChange.Kind.INSERT, items, shapes));
                case 'U' -> changes.add(decodeRow(RowChange.Kind.UPDATE, items, shapes));
                case 'D' -> changes.add(decodeRow(RowChange.Kind.DELETE, items, shapes));
                case 'M' -> changes.add(decodeRow(RowChange.Kind.MOVE, items, shapes));
                default -> throw new IllegalStateException("The spill holds an item with the unknown tag " + items.tag);
            }
        }
        return new Event.Changes(changes, Event.Order.ARRIVAL, statement);
    }

    private static RowChange decodeRow(RowChange.Kind kind, Items items, Function<String, Shape> shapes) {
        Shape shape = shapes.apply(items.body);
        RowChange.Snapshot snapshot = null;
        List<Value> before = new ArrayList<>();
        List<Value> after = new ArrayList<>();
        List<Value> image = before;
        while (items.next() && items.tag != END) {
            switch (items.tag) {
                case SNAPSHOT -> {
                    String[] parts = items.body.split(" ", -1);
                    snapshot = new RowChange.Snapshot(
                            Long.parseLong(parts[0]), Long.parseLong(parts[1]), Boolean.parseBoolean(parts[2]));
                }
                case AFTER -> image = after;
                case 'a' -> image.add(Value.ABSENT);
                case 'n' -> image.add(Value.NULL);
                case 's' -> image.add(Value.string(items.body));
                case 'q' -> image.add(JsonInput.read(items.body, JsonInput::value));
                default -> image.add(Value.json(items.body));
            }
        }
        return new RowChange(kind, shape, before, after, snapshot);
    }

    /** Appends a column's value as an item. The spill's column can hold no NUL, so a string with one is kept quoted. */
    private static void appendValue(StringBuilder text, Value value) {
        boolean quoted = value.text().indexOf('\0') >= 0;
        char tag = switch (value.kind()) {
            case ABSENT -> 'a';
            case NULL -> 'n';
            case STRING -> quoted ? 'q' : 's';
            case JSON -> 'j';
        };
        appendItem(text, tag, quoted ? JsonInput.quote(value.text()) : value.text());
    }

    private static void appendItem(StringBuilder text, char tag, String body) {
        text.append(tag).append(body.length()).append(':').append(body);
    }

    @RequiredArgsConstructor
    private static final class Items {
        final String text;
        int at;
        char tag;
        String body = "";

        /** Moves on to the next item, and returns false at the end of the text. */
        boolean next() {
            if (at == text.length()) {
                return false;
            }
            int colon = text.indexOf(':', at + 1);
            tag = text.charAt(at);
            at = colon + 1 + Integer.parseInt(text, at + 1, colon, 10);
            body = text.substring(colon + 1, at);
            return true;
        }
    }
}
