package dev.freshet.source.config;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.TableChange;
import dev.freshet.format.Format;
import dev.freshet.format.Shard;
import dev.freshet.format.Shards;
import dev.freshet.format.TableRules;
import dev.freshet.format.ValueRules;
import dev.freshet.format.debezium.DebeziumFormat;
import dev.freshet.mirror.Declaration;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.order.Progress;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** One ordered origin of changes, with its options put in the terms that decoding and publishing use. */
public record Source(
        int id,
        String name,
        SourceOptions options,
        TableRules tables,
        ValueRules values,
        Format format,
        ChangeOrigin changeOrigin,
        SchemaOrigin schemaOrigin,
        Map<TableName, Declaration> declarations,
        Shards shards) {
    /** Builds a source from its options, which must have been checked. */
    public static Source of(int id, String name, SourceOptions options) {
        TableRules tables = new TableRules(
                options.include(),
                options.exclude(),
                options.schemas(),
                columnsByTable(options, TableOptions::skipColumns),
                columnsByTable(options, TableOptions::onlyColumns));
        Map<String, String> encodings = new HashMap<>();
        for (TableOptions table : options.tables()) {
            for (TableOptions.ColumnOptions column : table.columns()) {
                if (column.encoding() != null) {
                    encodings.put(
                            tables.mirror(table.tableName()) + "." + column.name(),
                            DebeziumFormat.checkEncoding(column.encoding()));
                }
            }
        }
        ValueRules values = new ValueRules(
                options.zeroDates(),
                options.nulCharacters(),
                options.timeZone(),
                encodings,
                options.unavailableValue(),
                options.lowerCaseTableNames());
        TableRules unfiltered = new TableRules(null, null, options.schemas(), tables.skipped(), tables.only());
        Map<TableName, Declaration> declarations = new TreeMap<>();
        Map<TableName, Shard> shards = new HashMap<>();
        for (TableOptions table : options.tables()) {
            Optional.ofNullable(table.shard())
                    .ifPresent(shard -> shards.put(tables.mirror(table.tableName()), shard.toCheckedShard()));
            TableChange.CreateTable local = (TableChange.CreateTable) unfiltered
                    .localize(table.toCreateTable(values, options.mysqlDialect()))
                    .orElseThrow();
            declarations.put(
                    local.table(),
                    new Declaration(
                            local.definition(),
                            local.partitions(),
                            local.foreignKeys(),
                            table.columns().stream().allMatch(column -> column.type() != null)));
        }
        return new Source(
                id,
                name,
                options,
                tables,
                values,
                requireNonNull(options.format()).createDecoder(options, tables, values),
                options.changeOrigin(name),
                options.schemaOrigin(),
                declarations,
                new Shards(
                        shards,
                        options.tables().stream()
                                .filter(table -> !table.key().isEmpty())
                                .collect(Collectors.toMap(
                                        table -> tables.mirror(table.tableName()),
                                        TableOptions::key,
                                        (first, last) -> last)),
                        options.envelope() == SourceOptions.Envelope.FLAT
                                || options.format() == WireFormat.FRESHET_JSON,
                        options.format()::sendsColumnText));
    }

    /** Collects one of the options' column lists for each table. A declared partition gets its table's. */
    private static Map<String, Set<String>> columnsByTable(
            SourceOptions options, Function<TableOptions, Set<String>> listed) {
        Map<String, Set<String>> columns = new HashMap<>();
        for (TableOptions table : options.tables()) {
            Set<String> names = listed.apply(table);
            if (!names.isEmpty()) {
                columns.put(table.tableName().toString(), names);
                table.partitions()
                        .forEach(leaf -> columns.putIfAbsent(table.tableName().schema() + "." + leaf.name(), names));
            }
        }
        return columns;
    }

    /** Returns whether a table is mirrored only while a view reads it. */
    public boolean mirrorsOnDemand() {
        return schemaOrigin instanceof SchemaOrigin.Catalog catalog && catalog.onDemand();
    }

    /** Returns whether the source's published time moves while it is idle, so that a view's age means something. */
    public boolean keepsTime(Progress progress) {
        return schemaOrigin instanceof SchemaOrigin.Catalog || options.watermarks() || progress.hasHeartbeats();
    }
}
