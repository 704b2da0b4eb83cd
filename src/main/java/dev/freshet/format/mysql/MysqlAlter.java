package dev.freshet.format.mysql;

import dev.freshet.FreshetException;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableChange.Unreproducible;
import dev.freshet.format.ValueRules;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what follows ALTER TABLE and the table's name. */
final class MysqlAlter {
    private static final String CONSTRAINTS = "INDEX|KEY|UNIQUE|FULLTEXT|SPATIAL|FOREIGN|CHECK|STATS_EXTENDED";
    /** These change no value and no column. Nor does a table option that is written with an equals sign. */
    private static final String HARMLESS =
            "ALGORITHM|LOCK|COMMENT|ENGINE|AUTO_INCREMENT|AUTO_ID_CACHE|AUTO_RANDOM_BASE|ROW_FORMAT|KEY_BLOCK_SIZE"
                    + "|DEFAULT|CHARACTER|CHARSET|COLLATE|COMPRESSION|ENCRYPTION|FORCE|ENABLE|DISABLE|CACHE|NOCACHE|SET|PLACEMENT|ATTRIBUTES"
                    + "|SHARD_ROW_ID_BITS|PRE_SPLIT_REGIONS|TTL|TTL_ENABLE|TTL_JOB_INTERVAL|STATS_PERSISTENT|STATS_AUTO_RECALC|STATS_SAMPLE_PAGES"
                    + "|TABLESPACE|STORAGE|MAX_ROWS|MIN_ROWS|AVG_ROW_LENGTH|AUTOEXTEND_SIZE|PACK_KEYS|CHECKSUM|TABLE_CHECKSUM|DELAY_KEY_WRITE"
                    + "|DATA|INDEX|PASSWORD|INSERT_METHOD|ENGINE_ATTRIBUTE|SECONDARY_ENGINE|SECONDARY_ENGINE_ATTRIBUTE|SECONDARY_LOAD|SECONDARY_UNLOAD"
                    + "|PAGE_CHECKSUM|TRANSACTIONAL|ANALYZE|OPTIMIZE|REBUILD|COMPACT|COALESCE|UPGRADE|PARTITION|WITH|WITHOUT|CHECK";
    /** Under any other, such as BLACKHOLE or FEDERATED, a table shows other rows than it had. */
    private static final Pattern STORING_ENGINE =
            Pattern.compile("(?i)InnoDB|MyISAM|Aria|MEMORY|HEAP|ARCHIVE|CSV|RocksDB|TokuDB|NDB|NDBCLUSTER|S3");

    private final MysqlDdl ddl;
    private final TableName table;
    private final ValueRules rules;
    private final MysqlPartitions partitions;
    private final MysqlColumnChanges columns;
    private final List<TableChange> changes = new ArrayList<>();
    private final List<TableChange> foreignKeys = new ArrayList<>();
    /** A key may name columns that the same statement adds, and a new name takes effect last. */
    private @Nullable TableChange key;

    private @Nullable TableChange rename;

    MysqlAlter(MysqlDdl ddl, TableName table, ValueRules rules) {
        this.ddl = ddl;
        this.table = table;
        this.rules = rules;
        this.partitions = new MysqlPartitions(rules);
        this.columns = new MysqlColumnChanges(table);
    }

    List<TableChange> read(MysqlTokens tokens) {
        // Either clause follows the last action with no comma.
        boolean unpartitioned = tokens.holds("REMOVE", "PARTITIONING");
        MysqlTokens actions = unpartitioned ? tokens.upTo("REMOVE", "PARTITIONING") : tokens.upTo("PARTITION", "BY");
        while (!actions.atEnd() && !actions.sees("ORDER", "BY")) {
            if (!onPartitions(actions)) {
                onTable(actions.upTo(","));
            }
            actions.upTo(",");
            actions.takes(",");
        }
        changes.addAll(columns.inOrder());
        Stream.ofNullable(key).forEach(changes::add);
        changes.addAll(ddl.hidesCascades() ? foreignKeys : List.of());
        if (unpartitioned) {
            changes.add(new TableChange.Repartition(table, null, List.of()));
        } else if (tokens.takes("PARTITION", "BY")) {
            changes.add(partitions.clause(table, tokens));
        }
        Stream.ofNullable(rename).forEach(changes::add);
        return changes;
    }

    /** These take lists of names, so they cannot be cut at a comma. */
    private boolean onPartitions(MysqlTokens tokens) {
        boolean drop = tokens.sees("DROP");
        if (tokens.takes("TRUNCATE", "PARTITION", "ALL")) {
            changes.add(new TableChange.TruncateTable(table));
        } else if (tokens.takes("DROP|TRUNCATE", "PARTITION")) {
            boolean ifExists = tokens.takes("IF", "EXISTS");
            tokens.names().stream()
                    .filter(name -> !name.matches("(?i)ALGORITHM|LOCK"))
                    .forEach(name -> changes.add(new TableChange.RemoveRows(table, name, null, drop, ifExists)));
        } else if (tokens.takes("ADD", "PARTITION")) {
            tokens.upTo("(");
            if (!tokens.atEnd()) {
                partitions
                        .definitions(tokens)
                        .forEach(partition -> changes.add(new TableChange.AddPartition(table, partition)));
            }
        } else if (tokens.takes("REORGANIZE", "PARTITION")) {
            List<String> replaced = tokens.names();
            tokens.expect("INTO");
            changes.add(new TableChange.ReorganizePartitions(table, replaced, partitions.definitions(tokens)));
        } else if (tokens.takes("EXCHANGE", "PARTITION")) {
            String partition = tokens.name();
            tokens.expect("WITH", "TABLE");
            changes.add(new TableChange.ExchangePartition(table, partition, ddl.table(tokens)));
        } else if (tokens.takes("ANALYZE|OPTIMIZE|REBUILD|CHECK|REPAIR", "PARTITION")) {
            tokens.takes("NO_WRITE_TO_BINLOG|LOCAL");
            tokens.names();
        } else {
            return false;
        }
        return true;
    }

    private void onTable(MysqlTokens tokens) {
        if (tokens.sees("ADD|DROP", "SYSTEM", "VERSIONING") || isPeriod(tokens.rest())) {
            return;
        } else if (tokens.takes("ADD")) {
            add(tokens);
        } else if (tokens.takes("DROP", "PRIMARY", "KEY") || dropsPrimaryByName(tokens.rest())) {
            key = key == null ? new TableChange.ChangeKey(table, List.of()) : key;
        } else if (tokens.sees("DROP", "FOREIGN|CONSTRAINT")) {
            boolean sure = tokens.takes("DROP", "FOREIGN", "KEY") || !tokens.takes("DROP", "CONSTRAINT");
            boolean ifExists = tokens.takes("IF", "EXISTS");
            foreignKeys.add(0, new TableChange.DropForeignKey(table, tokens.name(), ifExists || !sure));
        } else if (tokens.takes("DROP", CONSTRAINTS)
                || tokens.takes("RENAME", "INDEX|KEY")
                || tokens.takes("REMOVE", "TTL")) {
            return;
        } else if (tokens.takes("DROP")) {
            columns.drop(column(tokens).name());
            tokens.takes("RESTRICT|CASCADE");
            tokens.expectEnd();
        } else if (tokens.takes("ALTER")) {
            if (tokens.holds("SET|DROP", "DEFAULT")) {
                columns.redefine(column(tokens).name());
            }
        } else if (tokens.takes("MODIFY")) {
            modify(null, ddl.column(column(tokens)));
        } else if (tokens.takes("CHANGE")) {
            modify(column(tokens).name(), ddl.column(tokens));
        } else if (tokens.sees("RENAME", "COLUMN")) {
            tokens.next();
            String old = column(tokens).name();
            tokens.expect("TO");
            columns.rename(old, tokens.name());
        } else if (tokens.takes("RENAME")) {
            tokens.takes("TO|AS|=");
            rename = new TableChange.RenameTable(table, ddl.table(tokens));
        } else if (!tokens.atEnd()
                && !tokens.sees("CONVERT", "TO", "CHARACTER", "SET", "utf8mb4")
                && !tokens.sees("CONVERT", "TO", "CHARSET", "utf8mb4")) {
            checkOptions(tokens);
        }
    }

    /** Table options need no commas between them. Storage engines define options of their own, as PAGE_COMPRESSED is. */
    private static void checkOptions(MysqlTokens tokens) {
        MysqlTokens second = tokens.rest();
        second.next();
        boolean known = tokens.sees(HARMLESS) || second.sees("=");
        // These name the tables whose rows it shows.
        boolean redirected = tokens.holds("UNION|CONNECTION");
        tokens.upTo("ENGINE");
        boolean moved = tokens.takes("ENGINE", "=") || tokens.takes("ENGINE");
        if (!known
                || redirected
                || (moved && !STORING_ENGINE.matcher(tokens.name()).matches())) {
            throw new MysqlTokens.NotUnderstood();
        }
    }

    /** MariaDB's name for two columns. A column may be called period too. */
    private static boolean isPeriod(MysqlTokens tokens) {
        return tokens.takes("ADD|DROP", "PERIOD") && tokens.sees("FOR|IF");
    }

    private void add(MysqlTokens tokens) {
        if (isConstraint(tokens)) {
            MysqlForeignKeys.read(tokens.rest(), table, ddl)
                    .ifPresent(added -> foreignKeys.add(new TableChange.AddForeignKey(table, added)));
            primaryKey(tokens).ifPresent(names -> key = new TableChange.ChangeKey(table, names));
            return;
        }
        boolean ifAbsent = tokens.holds("IF", "NOT", "EXISTS");
        for (MysqlTokens definition :
                column(tokens).sees("(") ? tokens.parenthesised().split(",") : List.of(tokens)) {
            MysqlColumn column = ddl.column(definition);
            if (!ddl.isInRows(column)) {
                continue;
            }
            String filler = null;
            String unknown = column.computed() ? "its default is computed for each row" : null;
            try {
                filler = column.filler() == null || column.computed()
                        ? null
                        : new MysqlDefaults(column.type(), column.filler()).stored(rules);
            } catch (FreshetException unusable) {
                unknown = unusable.getMessage();
            }
            // A virtual column is often there for an index alone, so it may stay in doubt while no view reads it.
            Unreproducible unfilled = unknown == null
                    ? null
                    : new Unreproducible(
                            table,
                            "The column " + column.name() + " was added, and " + unknown,
                            Unreproducible.Matters.IF_ANY_ROWS,
                            column.virtual() ? column.name() : null);
            TableChange added = new TableChange.AddColumn(table, column.definition(filler));
            columns.add(column.name(), ifAbsent, unfilled == null ? List.of(added) : List.of(added, unfilled));
            key = column.primary() ? new TableChange.ChangeKey(table, List.of(column.name())) : key;
        }
    }

    private void modify(@Nullable String oldName, MysqlColumn column) {
        if (!ddl.isInRows(column)) {
            return;
        }
        if (oldName != null) {
            columns.rename(oldName, column.name());
        } else {
            columns.redefine(column.name());
        }
        if (column.generated()) {
            columns.alter(new Unreproducible(
                    table,
                    "The generated column " + column.name() + " was computed anew",
                    Unreproducible.Matters.IF_ANY_ROWS));
        }
        columns.alter(new TableChange.AlterColumn(table, column.definition(null)));
        key = column.primary() ? new TableChange.ChangeKey(table, List.of(column.name())) : key;
    }

    private static boolean dropsPrimaryByName(MysqlTokens tokens) {
        return tokens.takes("DROP", "INDEX|KEY|CONSTRAINT") && tokens.name().equalsIgnoreCase("PRIMARY");
    }

    static boolean isConstraint(MysqlTokens tokens) {
        // VECTOR and COLUMNAR are not reserved, so a column may have either name.
        return tokens.sees(CONSTRAINTS + "|CONSTRAINT|PRIMARY")
                || tokens.sees("VECTOR|COLUMNAR", "INDEX|KEY")
                || tokens.sees("PERIOD", "FOR");
    }

    /** The columns, if the constraint is the primary key. */
    static Optional<List<String>> primaryKey(MysqlTokens constraint) {
        constraint.upTo("PRIMARY", "KEY");
        constraint.upTo("(");
        return constraint.atEnd()
                ? Optional.empty()
                : Optional.of(constraint.parenthesised().split(",").stream()
                        .map(MysqlTokens::name)
                        .toList());
    }

    private static MysqlTokens column(MysqlTokens tokens) {
        tokens.takes("COLUMN");
        if (!tokens.takes("IF", "EXISTS")) {
            tokens.takes("IF", "NOT", "EXISTS");
        }
        return tokens;
    }
}
