package dev.freshet.mirror.ddl;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partitioning;
import dev.freshet.event.TableDefinition;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorErrors;
import dev.freshet.postgres.AmbiguousDates;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** Changes a mirror's columns, and its change log's with them. A change that has been made already changes nothing. */
@RequiredArgsConstructor
public final class ColumnDdl {
    private final Database database;
    private final CachedMirrors mirrors;
    private final TableDdl tables;
    private final DependentViews views;

    /** Adds a column to the mirror and its log. If one of that name exists, it is altered to match. */
    public Mirror add(Mirror mirror, ColumnDefinition column) {
        Optional<ColumnDefinition> existing = mirror.column(column.name());
        if (existing.isPresent()) {
            if (!existing.get().type().equals(column.type()) && !mirrors.isEmpty(mirror)) {
                throw ValueRules.refusal("%s already has a column %s, of the type %s."
                        .formatted(mirror.name(), column.name(), existing.get().type()));
            }
            return convertExactly(mirror, column);
        }
        AmbiguousDates.refuse(column.typed().type(), column.defaultValue());
        List<ColumnDefinition> columns = new ArrayList<>(mirror.columns());
        columns.add(column);
        // The log's older rows take the default too: to a view that comes to use the column they must match the
        // mirror's.
        String action = "ADD %s DEFAULT %s".formatted(column.typed().definition(), Sql.literal(column.defaultValue()));
        return alterMirrorAndLog(
                mirror, mirror.definition().withColumns(columns), action, action, column.name(), "was added");
    }

    /** Changes a column's type or definition, and converts its values. It fails if a value does not convert as it did on the source. */
    public Mirror convertExactly(Mirror mirror, ColumnDefinition column) {
        ColumnDefinition old = requireColumn(mirror, column.name());
        if (old.kept() != null || (old.doubt() != null && canBeDoubted(mirror, old.name()))) {
            // The values are not to be trusted anyway, or the mirror's type is one that the stream cannot name.
            return convertOrClear(
                    mirror, column.doubted(requireNonNullElse(old.doubt(), DoubtCode.RETYPED.of(column.type()))));
        }
        TableDefinition definition = mirror.definition().withColumn(old.name(), column.doubted(old.doubt()));

        if (column.sourceType() != null && !Conversions.isSameInMysql(old, column) && !mirrors.isEmpty(mirror)) {
            throw MirrorErrors.unreproducible(
                    mirror.name(),
                    "MySQL converted the column %s from %s to %s by rules of its own"
                            .formatted(
                                    old.name(), requireNonNullElse(old.sourceType(), old.type()), column.sourceType()));
        }
        if (old.type().equals(column.type())) {
            return mirrors.save(mirror.withDefinition(definition));
        }
        String name = Sql.name(old.name());
        String retype = "ALTER %1$s DROP DEFAULT, ALTER %1$s TYPE %2$s".formatted(name, column.type());
        // An explicit cast would cut a string that is too long, without a word.
        String using = ColumnType.of(column.type()).element().isString() ? "" : " USING " + name + "::" + column.type();
        tables.lock(mirror);
        AmbiguousDates.refuseIn(
                database, mirror.name(), column.named(old.name()).typed());
        dropPlanIndexes(mirror, old.name());
        return alterMirrorAndLog(
                mirror, definition, retype + using, retype + " USING NULL", old.name(), "changed its type");
    }

    /** Gives a column this definition, where a load follows or the column is doubted. Values that do not convert are lost. */
    Mirror convertOrClear(Mirror mirror, ColumnDefinition column) {
        ColumnDefinition old = requireColumn(mirror, column.name());
        TableDefinition definition = mirror.definition().withColumn(old.name(), column);
        // A type that was dropped and made again has its old name.
        boolean remade = old.origin() != null
                && column.origin() != null
                && column.kept() != null
                && !old.origin().declared().equals(column.origin().declared());
        if (old.typed().equals(column.typed()) && !remade) {
            return old.equals(column) ? mirror : mirrors.save(mirror.withDefinition(definition));
        }
        String name = Sql.name(old.name());
        String retype = "ALTER %1$s DROP DEFAULT, ALTER %1$s TYPE %2$s USING "
                .formatted(name, column.typed().type().sql());
        Function<String, Mirror> using = value ->
                alterMirrorAndLog(mirror, definition, retype + value, retype + "NULL", old.name(), "changed its type");
        tables.lock(mirror);
        dropPlanIndexes(mirror, old.name());
        try {
            return database.callUnderSavepoint(
                    () -> using.apply(name + "::text::" + column.typed().type().name()));
        } catch (RuntimeException error) {
            if (!SqlErrors.isPermanent(error)) {
                throw error;
            }
            if (definition.key().contains(old.name())) {
                tables.empty(mirror, "The key's type changed");
            }
            return using.apply("NULL");
        }
    }

    /** Raises a barrier for the views that use a column, because the labels or the fields of its type have changed. */
    void reinterpret(Mirror mirror, String column) {
        views.columnChanged(mirror.name(), column, "The type of the column " + column + " changed");
    }

    /** Whether the mirror can go on with wrong values in this column: no view reads it, and no row is found by it. */
    public boolean canBeDoubted(Mirror mirror, String column) {
        TableDefinition definition = mirror.definition();
        return !definition.key().isEmpty()
                && !definition.key().contains(column)
                && !definition.partitionColumns().contains(column)
                && !views.anyUses(mirror.name(), column);
    }

    /** Takes a column's enum labels and wider type from DDL that a load has overtaken. The export has the values, but not those. */
    public void adoptLabelsAndType(Mirror mirror, ColumnDefinition stated) {
        mirror.column(stated.name())
                .filter(known -> stated.sourceType() != null)
                .ifPresent(known -> {
                    ColumnDefinition labelled =
                            new ColumnDefinition(known.name(), known.type(), known.defaultValue(), stated.sourceType());
                    Mirror learnt = mirrors.save(
                            mirror.withDefinition(mirror.definition().withColumn(known.name(), labelled)));
                    if (Conversions.isWider(known.type(), stated.type())) {
                        mirrors.addDoubt(
                                convertExactly(learnt, stated),
                                known.name(),
                                DoubtCode.ROUNDED_BY_LOAD.of(known.type()));
                    }
                });
    }

    public Mirror rename(Mirror mirror, String column, String to) {
        return rename(mirror, column, to, TableDdl.describeRename("column", column, to));
    }

    /** Renames a column, and gives the reason to the barriers of the views that use either name. */
    Mirror rename(Mirror mirror, String column, String to, String reason) {
        TableDefinition definition = mirror.definition();
        if (column.equals(to)
                || (definition.column(column).isEmpty() && definition.column(to).isPresent())) {
            return mirror;
        }
        ColumnDefinition old = requireColumn(mirror, column);
        ColumnDefinition renamed = old.named(to);
        UnaryOperator<List<String>> follow = names -> names.stream()
                .map(name -> name.equals(old.name()) ? renamed.name() : name)
                .toList();
        Partitioning by = definition.partitioning();
        TableDefinition changed = definition
                .withColumn(old.name(), renamed)
                .withKey(follow.apply(definition.key()))
                .withPartitioning(
                        by == null ? null : new Partitioning(by.kind(), follow.apply(by.columns()), by.function()));
        tables.lock(mirror);
        dropPlanIndexes(mirror, old.name());
        String rename = "RENAME " + Sql.name(old.name()) + " TO " + Sql.name(renamed.name());
        Stream.of(mirror.name(), mirror.log().table())
                .forEach(table -> database.execute("ALTER TABLE " + table.sql() + " " + rename));
        alterAsides(mirror, rename);

        views.columnChanged(mirror.name(), old.name(), reason);
        views.columnChanged(mirror.name(), renamed.name(), reason);
        return mirrors.save(mirror.withDefinition(changed));
    }

    public Mirror drop(Mirror mirror, String column) {
        Optional<ColumnDefinition> found = mirror.column(column);
        if (found.isEmpty()) {
            return mirror;
        }
        String name = found.get().name();
        Mirror current = mirror.key().contains(name) ? tables.changeKey(mirror, List.of()) : mirror;
        TableDefinition definition = current.definition()
                .withColumns(current.definition().columns().stream()
                        .filter(other -> !other.name().equals(name))
                        .toList());
        Partitioning by = definition.partitioning();
        if (by != null && by.columns().contains(name)) {
            current = current.withPartitions(List.of());
            definition = definition.withPartitioning(null);
        }
        return alterMirrorAndLog(
                current, definition, "DROP " + Sql.name(name), "DROP " + Sql.name(name), name, "was dropped");
    }

    /** Runs an ALTER TABLE clause on the mirror and one on its log, raises barriers, and stores the new definition. */
    private Mirror alterMirrorAndLog(
            Mirror mirror, TableDefinition definition, String onMirror, String onLog, String column, String what) {
        Mirror changed = mirror.withDefinition(definition);
        boolean hashed = definition.key().isEmpty();
        tables.lock(mirror);
        if (hashed) {
            tables.dropRowIndex(mirror);
        }
        database.execute("ALTER TABLE %s %s; ALTER TABLE %s %s"
                .formatted(mirror.sql(), onMirror, mirror.log().table().sql(), onLog));
        if (!onMirror.endsWith(" USING NULL")) {
            alterAsides(mirror, onMirror);
        }
        if (hashed) {
            tables.createRowIndex(changed);
        }
        String reason = "The column " + column + " " + what;
        if (definition.key().contains(column)) {
            // Plans carry a table's key along, whether or not the query names it.
            views.tableChanged(mirror.name(), reason);
        } else {
            views.columnChanged(mirror.name(), column, reason);
        }
        return mirrors.save(changed);
    }

    /**
     * Runs an ALTER TABLE clause on the tables that hold dropped partitions' rows. Those rows need not fit a new type; they then stay as they
     * are, and the view's task sees that.
     */
    private void alterAsides(Mirror mirror, String action) {
        for (TableName aside : views.asidesOf(mirror.name())) {
            try {
                database.callUnderSavepoint(() -> database.execute("ALTER TABLE " + aside.sql() + " " + action));
            } catch (RuntimeException error) {
                if (!SqlErrors.isPermanent(error)) {
                    throw error;
                }
            }
        }
    }

    /** Drops the indexes that plans have made on a column, whose names and methods follow the column. The plans make them again. */
    private void dropPlanIndexes(Mirror mirror, String column) {
        database.texts("""
                SELECT DISTINCT i.oid::regclass::text
                FROM pg_attribute a
                JOIN pg_depend d ON d.refobjid = a.attrelid AND d.refobjsubid = a.attnum AND d.classid = 'pg_class'::regclass
                JOIN pg_class i ON i.oid = d.objid AND i.relkind = 'i' AND starts_with(i.relname, ?)
                WHERE a.attrelid = ?::regclass AND a.attname = ?""", Index.PREFIX, mirror.sql(), column)
                .forEach(index -> database.execute("DROP INDEX " + index));
    }

    private static ColumnDefinition requireColumn(Mirror mirror, String column) {
        return mirror.column(column)
                .orElseThrow(() -> ValueRules.refusal(mirror.name() + " has no column " + column + "."));
    }
}
