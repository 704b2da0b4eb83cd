package dev.freshet.mirror;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.format.ValueRules;
import dev.freshet.postgres.AmbiguousDates;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Reads the images of one shape into the columns of its mirror. */
final class RowReader {
    /** A row in the mirror's column order; {@code absent} marks the columns that the record left out. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Row(@Nullable String[] values, BitSet absent) {}

    private final Mirror mirror;
    private final List<ColumnDefinition> columns;
    private final int[] fieldOf;
    private final List<Format.@Nullable ValueReader> readers = new ArrayList<>();
    private final BitSet keyColumns = new BitSet();
    private final BitSet dateColumns = new BitSet();
    private final boolean typed;

    RowReader(Mirror mirror, Shape shape, Format format) {
        this.mirror = mirror;
        this.columns = mirror.definition().columns();
        this.fieldOf = new int[columns.size()];
        this.typed = shape.describesTable();
        List<String> sent = shape.fields().stream().map(Shape.Field::name).toList();
        for (int column = 0; column < columns.size(); column++) {
            int field = sent.indexOf(columns.get(column).name());
            fieldOf[column] = field;
            readers.add(field < 0 ? null : format.reader(shape.fields().get(field), columns.get(column)));
            dateColumns.set(
                    column,
                    field >= 0
                            && AmbiguousDates.canBeIn(
                                    columns.get(column).typed().type()));
            keyColumns.set(
                    column,
                    mirror.definition().key().contains(columns.get(column).name()));
        }
    }

    Mirror mirror() {
        return mirror;
    }

    Row read(List<Value> image) {
        return read(image, column -> true);
    }

    /** The other columns of a before image may hold invented values. */
    Row readKey(List<Value> image) {
        return read(image, keyColumns::get);
    }

    /** Gives the absent columns their defaults. */
    Row withDefaults(Row row) {
        row.absent().stream()
                .forEach(column -> row.values()[column] = columns.get(column).defaultValue());
        row.absent().clear();
        return row;
    }

    /** A column that the producer never sends is what an insert made of it. */
    Row withUnsent(Row row) {
        for (int column = 0; typed && column < fieldOf.length; column++) {
            if (fieldOf[column] < 0) {
                row.values()[column] = columns.get(column).defaultValue();
                row.absent().clear(column);
            }
        }
        return row;
    }

    String absentNames(Row row) {
        return row.absent().stream()
                .mapToObj(column -> columns.get(column).name())
                .collect(joining(", "));
    }

    private Row read(List<Value> image, IntPredicate wanted) {
        Row row = new Row(new String[columns.size()], new BitSet());
        for (int column = 0; column < fieldOf.length; column++) {
            boolean sent = fieldOf[column] >= 0 && !image.isEmpty() && wanted.test(column);
            Value value = sent ? image.get(fieldOf[column]) : Value.ABSENT;
            if (value.isAbsent()) {
                row.absent().set(column);
            } else if (!value.isNull()) {
                row.values()[column] = read(column, value);
            }
        }
        return row;
    }

    private @Nullable String read(int column, Value value) {
        try {
            String text = requireNonNull(readers.get(column)).read(value);
            if (text != null && dateColumns.get(column)) {
                AmbiguousDates.refuse(text);
            }
            return text;
        } catch (FreshetException | IllegalArgumentException | ArithmeticException | DateTimeException error) {
            throw ValueRules.refusal("The column %s of %s cannot take its value: %s."
                    .formatted(columns.get(column).name(), mirror.name(), error.getMessage()));
        }
    }
}
