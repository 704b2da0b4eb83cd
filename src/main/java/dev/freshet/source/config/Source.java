package dev.freshet.source.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.TableChange;
import dev.freshet.format.Format;
import dev.freshet.format.Shard;
import dev.freshet.format.Shards;
import dev.freshet.format.TableRules;
import dev.freshet.format.ValueRules;
import dev.freshet.format.debezium.DebeziumFormat;
import dev.freshet.mirror.Declaration;
import dev.freshet.postgres.TableName;
import dev.freshet.source.order.Ordering;
import dev.freshet.source.order.Progress;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One ordered origin of changes, with its options put in the terms that decoding and publishing use. */
public record Source(
        int id,
        String name,
        SourceOptions options,
        TableRules tables,
        ValueRules values,
        Format format,
        Ordering ordering,
        Map<TableName, Declaration> declarations,
        Shards shards) {
    public static Source of(int id, String name, SourceOptions options) {
        TableRules tables = new TableRules(
                options.include(),
                options.exclude(),
                options.schemas(),
                columns(options, TableOptions::skipColumns),
                columns(options, TableOptions::onlyColumns));
        Map<String, String> encodings = new HashMap<>();
        for (TableOptions table : options.tables()) {
            for (TableOptions.ColumnOptions column : table.columns()) {
                if (column.encoding() != null) {
                    encodings.put(
                            tables.mirror(table.table()) + "." + column.name(),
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
                    .ifPresent(shard -> shards.put(tables.mirror(table.table()), shard.checked()));
            TableChange.CreateTable local = (TableChange.CreateTable)
                    unfiltered.localize(table.create(values, options.dialect())).orElseThrow();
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
                requireNonNull(options.format()).open(options, tables, values),
                options.format().ordering(options, tables),
                declarations,
                new Shards(
                        shards,
                        options.tables().stream()
                                .filter(table -> !table.key().isEmpty())
                                .collect(Collectors.toMap(
                                        table -> tables.mirror(table.table()),
                                        TableOptions::key,
                                        (first, last) -> last)),
                        options.envelope() == SourceOptions.Envelope.FLAT
                                || options.format() == WireFormat.FRESHET_JSON,
                        options.format()::isPlain));
    }

    /** By table. A declared partition has its table's. */
    private static Map<String, Set<String>> columns(SourceOptions options, Function<TableOptions, Set<String>> listed) {
        Map<String, Set<String>> columns = new HashMap<>();
        for (TableOptions table : options.tables()) {
            Set<String> names = listed.apply(table);
            if (!names.isEmpty()) {
                columns.put(table.table().toString(), names);
                table.partitions()
                        .forEach(leaf -> columns.putIfAbsent(table.table().schema() + "." + leaf.name(), names));
            }
        }
        return columns;
    }

    /** Whether the service can read the source's own database. */
    public boolean isConnected() {
        return options.database() != null;
    }

    /** Whether its changes come from a replication slot, and not from Kafka. */
    public boolean readsSlot() {
        return options.format() == WireFormat.POSTGRES;
    }

    /** Whether a table is mirrored only while a view reads it. */
    public boolean mirrorsOnDemand() {
        return isConnected() && options.include() == null;
    }

    public String slot() {
        String derived = "freshet_" + name.toLowerCase(Locale.ROOT).replaceAll("\\W", "_");
        return requireNonNullElse(options.slot(), derived.substring(0, Math.min(derived.length(), 63)));
    }

    /** Null where it is whichever a connector reads. */
    public @Nullable String publication() {
        return options.publication() == null && readsSlot() ? slot() : options.publication();
    }

    /** Whether its published time moves while the source is idle, so that a view's age means something. */
    public boolean keepsTime(Progress progress) {
        return isConnected() || options.watermarks() || progress.hasHeartbeats();
    }
}
