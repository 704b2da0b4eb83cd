package dev.freshet.mirror.rows;

import static java.util.Objects.requireNonNull;

import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.AmbiguousDates;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the images of one shape into the columns of its mirror. A reader that {@code fetches} leaves out whatever the stream does not
 * carry exactly, since the source can be asked for it.
 */
public final class RowReader {
    /** A row in the mirror's column order. {@code absent} marks the columns that the record left out, and {@code lost} those that must be fetched. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Row(@Nullable String[] values, BitSet absent, BitSet lost) {
        Row(int columns) {
            this(new String[columns], new BitSet(), new BitSet(0));
        }
    }

    private final Mirror mirror;
    private final List<ColumnDefinition> columns;
    private final boolean fetches;
    private final int[] fieldOf;
    private final List<Format.@Nullable ValueReader> readers = new ArrayList<>();
    private final BitSet keyColumns = new BitSet();
    private final BitSet dateColumns = new BitSet();
    private final BitSet generated = new BitSet();
    private final BitSet nullMayHide = new BitSet();
    private final BitSet lossy = new BitSet();
    private final BitSet respelt = new BitSet();
    private final List<@Nullable String> sentForNull = new ArrayList<>();
    private final List<@Nullable Predicate<@Nullable String>> suspect = new ArrayList<>();
    private final boolean typed;
    private final boolean lacksOldRows;

    public RowReader(Mirror mirror, Shape shape, Format format, boolean fetches) {
        this.mirror = mirror;
        this.columns = mirror.columns();
        this.fetches = fetches;
        this.fieldOf = new int[columns.size()];
        this.typed = shape.describesTable();
        this.lacksOldRows = fetches
                && mirror.catalogued() != null
                && !requireNonNull(mirror.catalogued()).wholeOldRows();
        // Debezium fills a large value that has not changed from the old row. That is said to be whole by the table's
        // replica identity, and is filled by its partition's.
        boolean filledFromOldRow =
                lacksOldRows && shape.oid() == null && mirror.definition().partitioning() != null;
        List<String> sent = shape.fields().stream().map(Shape.Field::name).toList();
        for (int at = 0; at < columns.size(); at++) {
            ColumnDefinition column = columns.get(at);
            int field = column.generated() == null ? sent.indexOf(column.name()) : -1;
            Format.Fidelity fidelity = field < 0
                    ? Format.Fidelity.EXACT
                    : format.fidelity(shape.fields().get(field), column);
            lossy.set(at, fidelity == Format.Fidelity.LOSSY);
            respelt.set(at, fetches && fidelity == Format.Fidelity.RESPELT);
            nullMayHide.set(
                    at,
                    fidelity == Format.Fidelity.NULL_MAY_HIDE
                            || (filledFromOldRow && !column.typed().type().isShort()));
            sentForNull.add(field < 0 ? null : sentForNull(shape.fields().get(field), column));
            suspect.add(fetches && field >= 0 ? format.suspect(shape.fields().get(field), column) : null);
            generated.set(at, column.generated() != null);
            fieldOf[at] = fetches && lossy.get(at) ? -1 : field;
            readers.add(
                    fieldOf[at] < 0
                            ? null
                            : format.reader(
                                    format.described(
                                            mirror.name(), shape.fields().get(field)),
                                    column));
            dateColumns.set(
                    at, field >= 0 && AmbiguousDates.canBeIn(column.typed().type()));
            keyColumns.set(at, mirror.key().contains(column.name()));
        }
    }

    public Mirror mirror() {
        return mirror;
    }

    /** Returns whether values that the stream does not carry exactly can be fetched from the source. */
    boolean fetches() {
        return fetches;
    }

    /** Whether the table's updates may lack part of the old row, however whole that looks. */
    boolean lacksOldRows() {
        return lacksOldRows;
    }

    /** The columns in which the producer sends a default in place of NULL. */
    public List<String> columnsWithDefaultForNull() {
        return IntStream.range(0, columns.size())
                .filter(column -> sentForNull.get(column) != null)
                .mapToObj(column -> columns.get(column).name())
                .toList();
    }

    /** Returns whether the row has a value that the producer may have sent in place of NULL. */
    boolean mayStandForNull(Row row) {
        return row.lost().stream().anyMatch(column -> sentForNull.get(column) != null);
    }

    /** The columns whose values the stream changes. */
    public List<String> lossyColumns() {
        return columnNames(lossy);
    }

    /** The columns in which the row's NULL may stand for a value that has not changed. */
    IntStream columnsWhereNullMayHide(Row row) {
        return nullMayHide.stream()
                .filter(column -> row.values()[column] == null && !row.absent().get(column));
    }

    /** Returns whether NULL in any column may stand for a value that has not changed. */
    boolean mayHide() {
        return !nullMayHide.isEmpty();
    }

    /** Converts a row image's values to the mirror's columns. */
    public Row read(List<Value> image) {
        return readColumns(image, column -> true);
    }

    /** Converts only the key's values of a row image. The other columns of a before image may hold invented values. */
    Row readKey(List<Value> image) {
        return readColumns(image, keyColumns::get);
    }

    /** Gives the absent columns their defaults. */
    Row withDefaults(Row row) {
        row.absent().stream()
                .forEach(column -> row.values()[column] = columns.get(column).defaultValue());
        row.absent().clear();
        return row;
    }

    /** Gives the columns that the producer never sends their defaults, which is what an insert made of them. */
    Row withUnsent(Row row) {
        for (int column = 0; typed && !fetches && column < fieldOf.length; column++) {
            if (fieldOf[column] < 0) {
                row.values()[column] = columns.get(column).defaultValue();
                row.absent().clear(column);
            }
        }
        return row;
    }

    List<String> columnNames(BitSet among) {
        return among.stream().mapToObj(column -> columns.get(column).name()).toList();
    }

    /** Returns the value that the producer sends in place of NULL in a column, if any. Where the record does not say which have a default, only a catalog can. */
    private static @Nullable String sentForNull(Shape.Field field, ColumnDefinition column) {
        boolean unknown = Shape.Field.ANY_DEFAULT.equals(field.sentForNull())
                && field.encoding().isEmpty();
        return unknown && (column.origin() == null || !column.origin().nullableWithDefault())
                ? null
                : field.sentForNull();
    }

    /** Converts the wanted columns of a row image, and marks those that are left out or must be fetched. */
    private Row readColumns(List<Value> image, IntPredicate wanted) {
        Row row = new Row(columns.size());
        for (int column = 0; column < fieldOf.length; column++) {
            boolean sent = fieldOf[column] >= 0 && !image.isEmpty() && wanted.test(column);
            Value value = sent ? image.get(fieldOf[column]) : Value.ABSENT;
            if (value.isAbsent()) {
                row.absent().set(column, !generated.get(column));
                row.lost().set(column, fetches && fieldOf[column] < 0 && !generated.get(column));
            } else if (!value.isNull()) {
                readValue(row, column, value);
            }
            Predicate<@Nullable String> doubtful = suspect.get(column);
            if (doubtful != null && !value.isAbsent() && doubtful.test(row.values()[column])) {
                row.lost().set(column);
            }
        }
        return row;
    }

    /** Converts one value into the row. If it is invalid, it is marked to be fetched, or refused where nothing can be. */
    private void readValue(Row row, int column, Value value) {
        try {
            String text = requireNonNull(readers.get(column)).read(value);
            if (text != null && dateColumns.get(column)) {
                AmbiguousDates.refuse(text);
            }
            row.values()[column] = text;
            String standIn = fetches ? sentForNull.get(column) : null;
            if ((respelt.get(column) && value.isObject())
                    || value.text().equals(standIn)
                    || Shape.Field.ANY_DEFAULT.equals(standIn)) {
                row.lost().set(column);
            }
        } catch (FreshetException | IllegalArgumentException | ArithmeticException | DateTimeException error) {
            if (!fetches) {
                throw ValueRules.refusal("The column %s of %s cannot take its value: %s."
                        .formatted(columns.get(column).name(), mirror.name(), error.getMessage()));
            }
            row.absent().set(column);
            row.lost().set(column);
        }
    }
}
