package dev.freshet.mirror.infer;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Shape;
import dev.freshet.event.TableDefinition;
import dev.freshet.format.Format;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.Declaration;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorErrors;
import dev.freshet.mirror.ddl.ColumnDdl;
import dev.freshet.mirror.ddl.Conversions;
import dev.freshet.mirror.ddl.PartitionDdl;
import dev.freshet.mirror.ddl.Reshape;
import dev.freshet.mirror.ddl.TableDdl;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;

/** Makes a mirror fit what a record says of its table: creates it, or follows a change that no DDL announced, where that can be done without guessing. */
@RequiredArgsConstructor
public final class FitShape {

    private final CachedMirrors mirrors;
    private final TableDdl tables;
    private final ColumnDdl columns;
    private final PartitionDdl partitions;
    private final Format format;

    /** Creates a mirror from the shape of its first record, and from what the configuration declares. */
    public Mirror create(Shape shape, Declaration declared) {
        if (!shape.describesTable()) {
            String untyped = shape.fields().stream()
                    .filter(field -> field.type() == null)
                    .map(Shape.Field::name)
                    .collect(joining(", "));
            throw ValueRules.refusal(("The table %s is not known, and the record does not give the types of %s. "
                            + "Send its create_table or its schema first, or declare its columns under the source's tables.")
                    .formatted(shape.table(), untyped));
        }
        TableDefinition definition =
                declared.completedBy(shape.fields().stream().map(this::columnOf).toList(), requireNonNull(shape.key()));
        return partitions.createTable(shape.table(), definition, declared.partitions(), false);
    }

    /** Returns whether a mirror needs no change to take records of this shape. */
    public boolean fits(Mirror mirror, Shape shape, Declaration declared) {
        return !needsKey(mirror, shape, declared)
                && shape.fields().stream().allMatch(field -> fits(mirror, field) && !isRetyped(mirror, field, declared))
                && unsentColumns(mirror, shape).stream().allMatch(column -> column.doubt() != null);
    }

    /** Adds, widens and doubts columns, and changes the key, so that a mirror can take records of this shape. */
    public Mirror fit(Mirror mirror, Shape shape, Declaration declared) {
        Map<String, ColumnDefinition> wanted = new LinkedHashMap<>();
        mirror.columns().forEach(column -> wanted.put(column.name(), column));
        for (Shape.Field field : shape.fields()) {
            ColumnDefinition own = wanted.get(field.name());
            if (own == null) {
                wanted.put(field.name(), added(mirror, shape, field));
            } else if (!fits(mirror, field)) {
                wanted.put(field.name(), columnOf(field));
            } else if (isRetyped(mirror, field, declared)) {
                wanted.put(field.name(), retyped(own, field));
            }
        }
        unsentColumns(mirror, shape).stream()
                .filter(column -> column.doubt() == null)
                .forEach(column -> wanted.put(column.name(), column.doubted(DoubtCode.NOT_SENT.of())));
        TableDefinition definition = mirror.definition().withColumns(List.copyOf(wanted.values()));
        return new Reshape(tables, columns)
                .to(
                        mirror,
                        needsKey(mirror, shape, declared)
                                ? definition.withKey(requireNonNull(shape.key()))
                                : definition);
    }

    /** Returns the definition for a column that a record brings for the first time. It is doubted if older rows may have had values in it. */
    private ColumnDefinition added(Mirror mirror, Shape shape, Shape.Field field) {
        if (field.type() == null) {
            throw ValueRules.refusal("%s has no column %s.".formatted(mirror.name(), field.name()));
        }
        if (mirrors.isEmpty(mirror)) {
            return columnOf(field);
        }
        // Beside a column that is no longer sent, it may be that column under a new name.
        if (!(field.filledWithNull() && unsentColumns(mirror, shape).isEmpty())
                && !columns.canBeDoubted(mirror, field.name())) {
            throw MirrorErrors.unreproducible(
                    mirror.name(),
                    "The column " + field.name() + " appeared with no DDL to say what the older rows hold in it");
        }
        // Even one with no default now may have had one when it was added.
        return columnOf(field).doubted(DoubtCode.APPEARED.of());
    }

    /** Returns whether the mirror has a column for this field, with a type that is wide enough. */
    private static boolean fits(Mirror mirror, Shape.Field field) {
        return mirror.column(field.name())
                .filter(column -> field.type() == null
                        || !Conversions.isWider(column.type(), field.type())
                        // Debezium sends MySQL's FLOAT as a double.
                        || (column.sourceType() != null && column.type().equals("real"))
                        // TiCDC leaves the precision out.
                        || field.type().startsWith("timestamp "))
                .isPresent();
    }

    /** Whether a column that rows alone have described now comes with a type to which its old values may have been converted. */
    private static boolean isRetyped(Mirror mirror, Shape.Field field, Declaration declared) {
        String sent = field.type();
        return sent != null
                && !mirror.described()
                && mirror.origin() == null
                && mirror.loadedAt() == null
                && declared.definition().column(field.name()).isEmpty()
                && mirror.column(field.name())
                        .filter(column -> column.doubt() == null
                                && column.sourceType() == null
                                && Conversions.mayChangeValues(column.type(), sent))
                        .isPresent();
    }

    /** Returns the doubted definition for a column that comes with another type. A number keeps its type: views rely on that, and the connector's setting may be all that has changed. */
    private ColumnDefinition retyped(ColumnDefinition own, Shape.Field field) {
        boolean keepsType = own.typed().type().base().matches("numeric|interval|bytea");
        return (keepsType ? own : columnOf(field)).doubted(DoubtCode.RETYPED.of(requireNonNull(field.type())));
    }

    /** Returns whether the mirror is to take the record's key. MySQL's DDL outranks that: Debezium goes on sending one that DROP INDEX has taken away. */
    private static boolean needsKey(Mirror mirror, Shape shape, Declaration declared) {
        List<String> key = mirror.key();
        return mirror.origin() == null
                && !(mirror.described() && mirror.isOfMysql() && declared.equals(Declaration.NOTHING))
                && shape.key() != null
                && !shape.key().isEmpty()
                && (key.isEmpty() || !mirror.described())
                && !Set.copyOf(key).equals(Set.copyOf(shape.key()));
    }

    /** Returns the mirror's columns that a record which describes its whole table does not have. */
    private static List<ColumnDefinition> unsentColumns(Mirror mirror, Shape shape) {
        Set<String> sent = shape.fields().stream().map(Shape.Field::name).collect(Collectors.toSet());
        return mirror.columns().stream()
                .filter(column -> shape.describesTable() && !sent.contains(column.name()))
                .toList();
    }

    private ColumnDefinition columnOf(Shape.Field field) {
        return new ColumnDefinition(field.name(), requireNonNull(field.type())).mismatched(format.mismatch(field));
    }
}
