package dev.freshet.format.pgoutput;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Change;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Event;
import dev.freshet.event.Footprint;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.TableChange;
import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.format.TableRules;
import dev.freshet.format.ValueRules;
import dev.freshet.format.freshet.LogicalMessages;
import dev.freshet.postgres.sql.TableName;
import java.nio.BufferUnderflowException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Version 1 of PostgreSQL's logical replication protocol, with values as text. Transactions come whole and in the order of their
 * commits. A table is described before its first row, so a decoder serves one connection.
 */
public final class Pgoutput implements Format {
    /** As the locales C and en_US print it. In an array, a comma brings quotes. */
    private static final Pattern DOLLARS = Pattern.compile("\"?(-?)\\$([\\d,]+\\.\\d\\d)\"?");

    private static final Pattern NUMBERS = Pattern.compile("[-\\d.,{}\\[\\]:=NUL]*");

    /** In bytes. No longer value fits an index, however well it compresses. */
    private static final long LONGEST_KEY = 1 << 20;

    /** Tells what a partition's own name does not. */
    public interface Tables {
        /** The columns that are never stored; or nothing, if no mirror takes the table's rows. */
        Optional<Predicate<String>> skipped(long oid, TableName name);
    }

    private final TableRules rules;
    private final Tables tables;
    private final LogicalMessages messages;
    private final Map<Long, Optional<Relation>> relations = new HashMap<>();

    private final Map<Long, byte[]> descriptions = new HashMap<>();

    /** Of the transaction that is being sent. Its position is where its commit begins. */
    private Event.@Nullable Order open;

    public Pgoutput(TableRules rules, ValueRules values, Tables tables) {
        this.rules = rules;
        this.tables = tables;
        this.messages = new LogicalMessages(rules, values);
    }

    /** It judges each table by its own name. */
    public Pgoutput(TableRules rules, ValueRules values) {
        this(
                rules,
                values,
                (oid, name) -> Optional.of(rules.skippedIn(rules.mirror(name)))
                        .filter(any -> rules.includes(name.schema(), name.table())));
    }

    @Override
    public List<Event> decode(Message message) {
        return decode(message.value());
    }

    public List<Event> decode(byte[] bytes) {
        return decode(bytes, Long.MAX_VALUE);
    }

    /** A row of more than {@code largestRow} bytes comes without its large values, and is then fetched from the source. */
    public List<Event> decode(byte[] bytes, long largestRow) {
        Fields message = new Fields(bytes);
        Function<RowChange.Kind, List<Event>> rows = kind -> changes(
                bytes.length > largestRow
                        ? fitted(row(kind, message, LONGEST_KEY), largestRow)
                        : row(kind, message, Long.MAX_VALUE));
        try {
            char kind = message.letter();
            return switch (kind) {
                case 'B' -> begin(message);
                case 'C' -> commit(message);
                case 'R' -> describe(bytes);
                case 'I' -> rows.apply(RowChange.Kind.INSERT);
                case 'U' -> rows.apply(RowChange.Kind.UPDATE);
                case 'D' -> rows.apply(RowChange.Kind.DELETE);
                case 'T' -> changes(truncates(message));
                case 'M' -> changes(logical(message));
                // A type's name, and the server from which a transaction was replicated.
                case 'Y', 'O' -> List.of();
                default -> throw Fields.bad("it is of the unknown kind " + (int) kind);
            };
        } catch (BufferUnderflowException cut) {
            throw Fields.bad("it ends too soon");
        }
    }

    /** Only {@code types: plain} gives a column a type that its text does not fit. */
    @Override
    public Fidelity fidelity(Shape.Field field, ColumnDefinition column) {
        return column.type().equals("jsonb") && carried(column).matches("point|hstore")
                ? Fidelity.LOSSY
                : Fidelity.EXACT;
    }

    @Override
    public ValueReader reader(Shape.Field field, ColumnDefinition column) {
        boolean money = carried(column).startsWith("money");
        return value -> {
            if (value.equals(Relation.TOO_LARGE)) {
                throw ValueRules.refusal("its row is larger than freshet.limits.record-size");
            }
            return money ? money(value) : value.text();
        };
    }

    private List<Event> begin(Fields message) {
        Position commit = message.position();
        message.millis();
        String transaction = Long.toString(message.unsigned());
        open = new Event.Order(transaction, 0, commit, null);
        return List.of(new Event.Begin(transaction));
    }

    private List<Event> commit(Fields message) {
        String transaction = requireNonNull(order().transaction());
        message.flag();
        message.position();
        open = null;
        return List.of(new Event.End(transaction, message.position(), Map.of(), 0, message.millis()));
    }

    /** For when {@link Tables} has come to give other answers. */
    public void describeAgain() {
        List.copyOf(descriptions.values()).forEach(this::describe);
    }

    private List<Event> describe(byte[] bytes) {
        Fields message = new Fields(bytes);
        message.letter();
        long oid = message.unsigned();
        descriptions.put(oid, bytes);
        TableName name = new TableName(message.name(), message.name());
        boolean whole = message.letter() == 'f';
        Optional<Predicate<String>> skipped = tables.skipped(oid, name);
        List<Shape.Field> fields = new ArrayList<>();
        List<String> identity = new ArrayList<>();
        List<Integer> places = new ArrayList<>();
        BitSet identifying = new BitSet();
        for (int column = 0, count = message.count(); column < count; column++) {
            identifying.set(column, message.flag());
            // The type and its modifier make a shape new, so that the catalog is read at once.
            Shape.Field field =
                    new Shape.Field(message.name(), message.unsigned() + " " + (int) message.unsigned(), null, false);
            boolean kept = !skipped.orElse(any -> false).test(field.name());
            places.add(kept ? fields.size() : -1);
            if (kept) {
                fields.add(field);
            }
            if (identifying.get(column)) {
                identity.add(field.name());
            }
        }
        Shape shape = new Shape(rules.mirror(name), fields, whole ? null : identity, oid);
        relations.put(oid, skipped.map(any -> new Relation(shape, places, identifying)));
        return List.of();
    }

    /** A row that is still too large loses all of its values, so that its table is loaded. Losing some might hide a change of its key. */
    private static List<RowChange> fitted(List<RowChange> rows, long largest) {
        Footprint kept = new Footprint();
        rows.forEach(kept::add);
        return kept.bytes() <= largest
                ? rows
                : rows.stream()
                        .map(row -> new RowChange(
                                row.kind(),
                                row.shape(),
                                Collections.nCopies(row.before().size(), Relation.TOO_LARGE),
                                Collections.nCopies(row.after().size(), Relation.TOO_LARGE)))
                        .toList();
    }

    private List<RowChange> row(RowChange.Kind kind, Fields message, long longestValue) {
        Relation relation = relation(message).orElse(null);
        if (relation == null) {
            return List.of();
        }
        char image = message.letter();
        List<Value> before = List.of();
        if (kind != RowChange.Kind.INSERT && (image == 'K' || image == 'O')) {
            before = relation.image(message, image == 'K', longestValue);
            if (kind == RowChange.Kind.DELETE) {
                return List.of(new RowChange(kind, relation.shape(), before, List.of()));
            }
            image = message.letter();
        }
        if (image != 'N' || kind == RowChange.Kind.DELETE) {
            throw Fields.bad("a change of " + relation.shape().table() + " lacks its row");
        }
        List<Value> after = relation.image(message, false, longestValue);
        // A large value that has not changed is left out of the new row, though it may be part of the key. It is never
        // NULL: an old row is said to be whole by the published table's replica identity, and filled by its
        // partition's.
        for (int at = 0; at < before.size(); at++) {
            if (after.get(at).isAbsent() && !before.get(at).isNull()) {
                after.set(at, before.get(at));
            }
        }
        return List.of(new RowChange(kind, relation.shape(), before, after));
    }

    private List<Change> truncates(Fields message) {
        long count = message.unsigned();
        message.flag();
        List<Change> changes = new ArrayList<>();
        for (; count > 0; count--) {
            relation(message)
                    .ifPresent(relation -> changes.add(new TableChange.TruncateTable(
                            relation.shape().table(), relation.shape().oid())));
        }
        return changes;
    }

    private List<Change> logical(Fields message) {
        boolean transactional = message.flag();
        message.position();
        return transactional ? messages.read(message.name(), message::counted, table -> true) : List.of();
    }

    private Optional<Relation> relation(Fields message) {
        long oid = message.unsigned();
        return Optional.ofNullable(relations.get(oid))
                .orElseThrow(() -> Fields.bad("the table " + oid + " was not announced"));
    }

    private List<Event> changes(List<? extends Change> changes) {
        return changes.isEmpty() ? List.of() : List.of(new Event.Changes(List.copyOf(changes), order()));
    }

    private Event.Order order() {
        if (open == null) {
            throw Fields.bad("it belongs to no transaction");
        }
        return open;
    }

    private static String carried(ColumnDefinition column) {
        return column.origin() == null ? column.type() : column.origin().carried();
    }

    /** Its text depends on the source's locale. A row that is refused here is fetched from the source. */
    private static String money(Value value) {
        String numbers = DOLLARS.matcher(value.text())
                .replaceAll(amount -> amount.group(1) + amount.group(2).replace(",", ""));
        if (!NUMBERS.matcher(numbers).matches() || (numbers.equals(value.text()) && !numbers.matches("[{},NUL]*"))) {
            throw ValueRules.refusal("the amount is not in dollars");
        }
        return numbers;
    }
}
