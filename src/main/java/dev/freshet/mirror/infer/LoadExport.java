package dev.freshet.mirror.infer;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Position;
import dev.freshet.event.TableDefinition;
import dev.freshet.format.Shard;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.Declaration;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.ddl.ColumnDdl;
import dev.freshet.mirror.ddl.Conversions;
import dev.freshet.mirror.ddl.PartitionDdl;
import dev.freshet.mirror.ddl.Reshape;
import dev.freshet.mirror.ddl.TableDdl;
import dev.freshet.postgres.AmbiguousDates;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypeNames;
import dev.freshet.postgres.sql.TypedColumn;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Replaces a mirror's rows with those of an export. The export is the newer word on which columns the table has. */
@RequiredArgsConstructor
public final class LoadExport {
    private final Database database;
    private final CachedMirrors mirrors;
    private final TableDdl tables;
    private final ColumnDdl columns;
    private final PartitionDdl partitions;

    /**
     * Replaces a mirror's columns and rows with those of the table {@code from}, and returns the number of rows. It leaves out the {@code
     * skipped} columns, and the rows of other shards.
     */
    public long load(
            TableName table,
            Declaration declared,
            @Nullable Shard shard,
            TableName from,
            @Nullable Position position,
            Predicate<String> skipped,
            ZoneId zone) {
        List<ColumnDefinition> exported = exportedColumns(from, skipped);
        Mirror mirror = mirrors.find(table).orElseGet(() -> createMirror(table, declared, from, exported));
        List<String> names = exported.stream().map(ColumnDefinition::name).toList();
        if (!names.containsAll(mirror.key())) {
            throw invalidRequest(
                    "%s lacks a column of the key of %s (%s)".formatted(from, table, String.join(", ", mirror.key())));
        }
        TableDefinition before = mirror.definition();
        List<ColumnDefinition> wanted = exported.stream()
                .map(column -> before.column(column.name())
                        .filter(known -> keepsItsType(known, column))
                        .orElse(column))
                .toList();
        if (!Set.copyOf(wanted).equals(Set.copyOf(before.columns()))) {
            // First, or each try that finds a reader would have deleted all the rows in vain.
            tables.lock(mirror);
        }
        tables.empty(mirror, "The table was loaded from " + from);
        mirror = new Reshape(tables, columns).toColumns(mirror, wanted);
        mirrors.save(mirror.restarted(position, null).vouchedFor());
        TableDefinition definition = mirror.definition();
        // A time without an offset is in the source's zone. PostgreSQL counts a bare offset westwards.
        database.execute(
                zone instanceof ZoneOffset offset
                        ? "SET LOCAL TIME ZONE INTERVAL '%d minutes'".formatted(offset.getTotalSeconds() / 60)
                        : "SET LOCAL TIME ZONE " + Sql.literal(zone.getId()));
        definition.typed().forEach(column -> AmbiguousDates.refuseIn(database, from, column));
        long rows = database.execute(
                Sql.of("INSERT INTO ${mirror} (${columns}) SELECT ${converted} FROM ${export} WHERE ${share}")
                        .with("share", shard == null ? "true" : shardCondition(shard, table, definition))
                        .with("mirror", table.sql())
                        .with("columns", Sql.names(definition.names()))
                        .with("converted", Sql.list(definition.typed(), LoadExport::castExpression))
                        .with("export", from.sql()));
        database.execute("ANALYZE (SKIP_LOCKED) " + table.sql());
        return rows;
    }

    /** Returns the SQL condition for the export's rows that belong to this installation's shard. */
    private static String shardCondition(Shard shard, TableName table, TableDefinition definition) {
        shard.obstacle(table, definition).ifPresent(cause -> {
            throw ErrorCode.INVALID_REQUEST.error(cause);
        });
        TypedColumn column = definition.column(shard.column()).orElseThrow().typed();
        return shard.condition(castExpression(column), column.type());
    }

    /** Returns whether a mirror's column keeps its type, given the export's. An export may hold any column as text. */
    private static boolean keepsItsType(ColumnDefinition known, ColumnDefinition exported) {
        ColumnType type = exported.typed().type();
        return type.name().equals("text")
                || (type.base().equals(known.typed().type().base())
                        && !type.isString()
                        && !Conversions.isWider(known.type(), type.name()))
                || (type.isString() && known.type().equals("text"))
                || (type.isInteger() && Conversions.isWider(type.name(), known.type()));
    }

    /** Returns the SQL expression that converts an export's column to the mirror's type. */
    private static String castExpression(TypedColumn column) {
        return column.type().isString()
                ? column.sql()
                : column.sql() + "::" + column.type().name();
    }

    /** Reads the columns of the table that holds an export, without the skipped ones. It refuses a table that is no export. */
    private List<ColumnDefinition> exportedColumns(TableName from, Predicate<String> skipped) {
        if (from.schema().matches("freshet|freshet_data|pg_.*|information_schema")
                || mirrors.findInAnySource(from).isPresent()) {
            throw invalidRequest(from + " is one of the service's or of PostgreSQL's own tables, not an export");
        }
        List<TypedColumn> found = database.columns(from.sql());
        if (found.isEmpty()) {
            throw invalidRequest("There is no table " + from + " in the service's database");
        }
        return found.stream()
                .filter(column -> !skipped.test(column.name()))
                .map(column -> new ColumnDefinition(
                        column.name(), TypeNames.find(column.type().name()).orElse("text")))
                .toList();
    }

    private Mirror createMirror(
            TableName table, Declaration declared, TableName from, List<ColumnDefinition> exported) {
        List<String> key = database.texts("""
                SELECT a.attname::text FROM pg_index i, unnest(i.indkey) WITH ORDINALITY k (number, place), pg_attribute a
                WHERE i.indrelid = ?::regclass AND i.indisprimary AND k.place <= i.indnkeyatts
                  AND a.attrelid = i.indrelid AND a.attnum = k.number
                ORDER BY k.place""", from.sql());
        TableDefinition definition = declared.completedBy(exported, key);
        return partitions.createTable(table, definition, declared.partitions(), false);
    }

    private static FreshetException invalidRequest(String cause) {
        return ErrorCode.INVALID_REQUEST.error(cause + ".");
    }
}
