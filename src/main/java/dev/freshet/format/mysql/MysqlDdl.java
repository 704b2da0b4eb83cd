package dev.freshet.format.mysql;

import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.ForeignKey;
import dev.freshet.event.Partitioning;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableChange.Unreproducible;
import dev.freshet.event.TableDefinition;
import dev.freshet.format.ValueRules;
import dev.freshet.postgres.sql.TableName;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Reads MySQL's DDL into changes, in the source's names; it is never executed. DDL that cannot matter gives none. DDL that
 * is not understood gives one that halts the source if its table is mirrored.
 */
public final class MysqlDdl {
    private static final String OTHER_OBJECTS =
            "INDEX|UNIQUE|FULLTEXT|SPATIAL|VECTOR|VIEW|OR|ALGORITHM|DEFINER|SQL|DATABASE|SCHEMA|SEQUENCE|USER|ROLE"
                    + "|TRIGGER|PROCEDURE|FUNCTION|EVENT|TEMPORARY|GLOBAL|PLACEMENT|RESOURCE|BINDING|STATS"
                    + "|TABLESPACE|UNDO|LOGFILE|SERVER|INSTANCE|AGGREGATE|PACKAGE|LIBRARY";
    private static final String ROUTINES = "DEFINER|TRIGGER|PROCEDURE|FUNCTION|EVENT|AGGREGATE|PACKAGE";
    private static final String OTHER_STATEMENTS =
            "ANALYZE|OPTIMIZE|REPAIR|GRANT|REVOKE|FLUSH|SET|BEGIN|COMMIT|SAVEPOINT|LOCK|UNLOCK|USE";

    /** What the server's change stream holds. */
    public enum Dialect {
        /** Its binlog has the values of virtual columns, and lacks the rows that a foreign key's action changes. */
        MYSQL,
        TIDB
    }

    private final TableName named;
    private final ValueRules rules;
    private final Dialect dialect;

    /** The table that the statement being read is about. */
    private TableName subject;

    /** The session's database, for names that give none. It is empty where the record does not show it. */
    private String current;

    /** Whether a column of the statement being read has a foreign key's action in its own definition. */
    private boolean inlineAction;

    /** {@code named} is the table that the record names: it gives the spelling of its name, and its database. */
    public MysqlDdl(TableName named, ValueRules rules, Dialect dialect) {
        this.rules = rules;
        this.dialect = dialect;
        this.named = stored(named);
        this.subject = this.named;
        this.current = this.named.schema();
    }

    public List<TableChange> read(String sql) {
        try {
            List<TableChange> changes = new ArrayList<>();
            MysqlTokens statements = withoutSettings(MysqlTokens.of(sql));
            // A routine's body has semicolons of its own.
            boolean routine =
                    statements.sees("CREATE|ALTER", ROUTINES) || statements.sees("CREATE", "OR", "REPLACE", ROUTINES);
            for (MysqlTokens statement : routine ? List.<MysqlTokens>of() : statements.split(";")) {
                // Where the statement says which database that table is in, the session may have been in any.
                current = statement.holdsName(named.schema(), named.table()) ? "" : named.schema();
                inlineAction = false;
                boolean versioned = statement.holds("ADD|DROP|WITH", "SYSTEM", "VERSIONING");
                List<TableChange> read = statement(withoutSettings(statement));
                changes.addAll(read);
                if (versioned) {
                    String cause =
                            "It has or had system versioning, whose history the binlog holds as rows of the table";
                    // Of a snapshot's DDL, only the doubt counts.
                    changes.add(new TableChange.Warning(subject, DoubtCode.REPORTED.of(cause + ".")));
                    changes.add(new Unreproducible(subject, cause, Unreproducible.Matters.IF_MIRRORED));
                }
                if (inlineAction && hidesCascades()) {
                    changes.add(new TableChange.Warning(
                            !read.isEmpty() && read.get(read.size() - 1) instanceof TableChange.RenameTable rename
                                    ? rename.to()
                                    : subject,
                            TableChange.Warning.CASCADES));
                }
            }
            return changes;
        } catch (MysqlTokens.NotUnderstood | IllegalArgumentException | DateTimeException | FreshetException unread) {
            return List.of(new Unreproducible(
                    subject,
                    "The service does not understand this DDL; if it changed no row and no column, skip it",
                    Unreproducible.Matters.IF_MIRRORED));
        }
    }

    /** MariaDB's SET STATEMENT runs the statement that follows FOR. */
    private static MysqlTokens withoutSettings(MysqlTokens tokens) {
        while (tokens.takes("SET", "STATEMENT")) {
            tokens.upTo("FOR");
            tokens.expect("FOR");
        }
        return tokens;
    }

    boolean hidesCascades() {
        return dialect == Dialect.MYSQL;
    }

    boolean isInRows(MysqlColumn column) {
        return dialect == Dialect.MYSQL || !column.virtual();
    }

    TableName table(MysqlTokens tokens) {
        return respelt(written(tokens));
    }

    private TableName written(MysqlTokens tokens) {
        String first = tokens.name();
        TableName table = tokens.takes(".") ? new TableName(first, tokens.name()) : new TableName(current, first);
        if (tokens.takes("WAIT")) {
            tokens.next();
        }
        tokens.takes("NOWAIT");
        return stored(table);
    }

    private TableName stored(TableName table) {
        return Boolean.TRUE.equals(rules.lowerCaseTableNames())
                ? new TableName(
                        table.schema().toLowerCase(Locale.ROOT), table.table().toLowerCase(Locale.ROOT))
                : table;
    }

    private TableName respelt(TableName table) {
        return Boolean.FALSE.equals(rules.lowerCaseTableNames())
                ? table
                : new TableName(
                        table.schema().equalsIgnoreCase(named.schema()) ? named.schema() : table.schema(),
                        table.table().equalsIgnoreCase(named.table()) ? named.table() : table.table());
    }

    private List<TableChange> statement(MysqlTokens tokens) {
        if (tokens.takes("CREATE", "TABLE")) {
            boolean mayDoNothing = tokens.takes("IF", "NOT", "EXISTS") && dialect == Dialect.MYSQL;
            return List.of(create(subject(tokens), tokens, mayDoNothing));
        } else if (tokens.takes("CREATE", "OR", "REPLACE", "TABLE")) {
            return List.of(new TableChange.DropTable(subject(tokens)), create(subject, tokens, false));
        } else if (tokens.takes("DROP", "INDEX")) {
            tokens.takes("IF", "EXISTS");
            boolean primary = tokens.name().equalsIgnoreCase("PRIMARY");
            return primary && tokens.takes("ON")
                    ? List.of(new TableChange.ChangeKey(subject(tokens), List.of()))
                    : List.of();
        } else if (tokens.takes("ALTER", "TABLE") || tokens.takes("ALTER", "ONLINE", "TABLE")) {
            tokens.takes("IF", "EXISTS");
            return new MysqlAlter(this, subject(tokens), rules).read(tokens);
        } else if (tokens.sees("ALTER", "IGNORE|ONLINE")) {
            tokens.upTo("TABLE");
            tokens.expect("TABLE");
            tokens.takes("IF", "EXISTS");
            List<TableChange> changes = new ArrayList<>(List.of(new Unreproducible(
                    subject(tokens),
                    "ALTER IGNORE deletes or changes the rows that do not fit, and the binlog does not say which",
                    Unreproducible.Matters.IF_ANY_ROWS)));
            changes.addAll(new MysqlAlter(this, subject, rules).read(tokens));
            return changes;
        } else if (tokens.takes("TRUNCATE")) {
            tokens.takes("TABLE");
            return List.of(new TableChange.TruncateTable(subject(tokens)));
        } else if (tokens.takes("DROP", "TABLE|TABLES")) {
            tokens.takes("IF", "EXISTS");
            return tokens.split(",").stream()
                    .<TableChange>map(name -> new TableChange.DropTable(subject(name)))
                    .toList();
        } else if (tokens.takes("DROP", "DATABASE|SCHEMA")
                || tokens.takes("CREATE", "OR", "REPLACE", "DATABASE|SCHEMA")) {
            tokens.takes("IF", "EXISTS");
            return List.of(new TableChange.DropSchema(stored(new TableName(tokens.name(), ""))));
        } else if (tokens.takes("RENAME", "TABLE|TABLES")) {
            tokens.takes("IF", "EXISTS");
            return tokens.split(",").stream().map(this::rename).toList();
        } else if (tokens.takes("RECOVER|FLASHBACK", "TABLE")) {
            return List.of(
                    new Unreproducible(named, "The table came back with its old rows", Unreproducible.Matters.ALWAYS));
        } else if (tokens.sees("CREATE|ALTER|DROP", OTHER_OBJECTS)
                || tokens.sees(OTHER_STATEMENTS)
                || tokens.sees("RENAME", "USER")) {
            return List.of();
        }
        throw new MysqlTokens.NotUnderstood();
    }

    private TableChange rename(MysqlTokens tokens) {
        TableName from = written(tokens);
        tokens.expect("TO");
        TableName to = written(tokens);
        subject = respelt(from);
        // A rename that changes only capitals is on a server that tells them apart.
        return subject.equals(respelt(to))
                ? new TableChange.RenameTable(from, to)
                : new TableChange.RenameTable(subject, respelt(to));
    }

    private TableChange create(TableName table, MysqlTokens tokens, boolean mayDoNothing) {
        if (tokens.takes("LIKE") || tokens.takes("(", "LIKE")) {
            return new TableChange.CreateTableLike(table, table(tokens));
        }
        List<MysqlTokens> definitions = tokens.parenthesised().split(",");
        MysqlTokens options = tokens.upTo("PARTITION", "BY");
        boolean ignoresCase = MysqlColumn.ignoresCase(options.rest(), dialect == Dialect.MYSQL);
        List<ForeignKey> foreignKeys = new ArrayList<>();
        List<ColumnDefinition> columns = new ArrayList<>();
        List<String> key = List.of();
        for (MysqlTokens definition : definitions) {
            if (MysqlAlter.isConstraint(definition)) {
                MysqlForeignKeys.read(definition.rest(), table, this).ifPresent(foreignKeys::add);
                key = MysqlAlter.primaryKey(definition).orElse(key);
            } else {
                inlineAction |= MysqlForeignKeys.actsInline(definition);
                MysqlColumn column = MysqlColumn.read(definition, ignoresCase);
                key = column.primary() ? List.of(column.name()) : key;
                if (isInRows(column)) {
                    columns.add(column.definition(null));
                }
            }
        }
        TableChange.Repartition partitioned = tokens.takes("PARTITION", "BY")
                ? new MysqlPartitions(rules).clause(table, tokens)
                : new TableChange.Repartition(table, null, List.of());
        TableDefinition definition = new TableDefinition(columns, List.of(), null);
        Partitioning by = partitioned.partitioning() == null ? null : definition.spelt(partitioned.partitioning());
        return new TableChange.CreateTable(
                table,
                definition.withKey(definition.spelt(key)).withPartitioning(by),
                partitioned.partitions(),
                true,
                null,
                mayDoNothing,
                !hidesCascades() ? null : MysqlForeignKeys.areKept(options) ? foreignKeys : List.of());
    }

    /** ALTER TABLE does not say what the table's collation is, so the server's default stands for it. */
    MysqlColumn column(MysqlTokens tokens) {
        inlineAction |= MysqlForeignKeys.actsInline(tokens);
        return MysqlColumn.read(tokens, dialect == Dialect.MYSQL);
    }

    private TableName subject(MysqlTokens tokens) {
        subject = table(tokens);
        return subject;
    }
}
