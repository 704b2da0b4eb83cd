package dev.freshet.format.mysql;

import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Partitioning;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableChange.Unreproducible;
import dev.freshet.event.TableDefinition;
import dev.freshet.format.ValueRules;
import dev.freshet.postgres.TableName;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads MySQL's DDL into changes, in the source's names; it is never executed. DDL that cannot matter gives none. DDL that
 * is not understood gives one that halts the source if its table is mirrored.
 */
public final class MysqlDdl {
    private static final String OTHER_OBJECTS =
            "INDEX|UNIQUE|FULLTEXT|SPATIAL|VECTOR|VIEW|OR|ALGORITHM|DEFINER|SQL|DATABASE|SCHEMA|SEQUENCE|USER|ROLE"
                    + "|TRIGGER|PROCEDURE|FUNCTION|EVENT|TEMPORARY|GLOBAL|PLACEMENT|RESOURCE|BINDING|STATS";
    private static final String OTHER_STATEMENTS =
            "ANALYZE|OPTIMIZE|GRANT|REVOKE|FLUSH|SET|BEGIN|COMMIT|SAVEPOINT|LOCK|UNLOCK";

    private final TableName named;
    private final ValueRules rules;
    /** The table that the statement being read is about. */
    private TableName subject;

    /** {@code named} is the table that the record names: it gives the default database, and the spelling of its name. */
    public MysqlDdl(TableName named, ValueRules rules) {
        this.named = named;
        this.rules = rules;
        this.subject = named;
    }

    public List<TableChange> read(String sql) {
        try {
            List<TableChange> changes = new ArrayList<>();
            MysqlTokens statements = MysqlTokens.of(sql);
            // A routine's body has semicolons of its own.
            boolean routine = statements.sees("CREATE", "DEFINER|TRIGGER|PROCEDURE|FUNCTION|EVENT");
            for (MysqlTokens statement : routine ? List.<MysqlTokens>of() : statements.split(";")) {
                changes.addAll(statement(statement));
            }
            return changes;
        } catch (MysqlTokens.NotUnderstood | IllegalArgumentException | DateTimeException | FreshetException unread) {
            return List.of(new Unreproducible(
                    subject,
                    "The service does not understand this DDL; if it changed no row and no column, skip it",
                    Unreproducible.Matters.IF_MIRRORED));
        }
    }

    TableName table(MysqlTokens tokens) {
        return respelt(written(tokens));
    }

    private TableName written(MysqlTokens tokens) {
        String first = tokens.name();
        return tokens.takes(".") ? new TableName(first, tokens.name()) : new TableName(named.schema(), first);
    }

    private TableName respelt(TableName table) {
        return new TableName(
                table.schema().equalsIgnoreCase(named.schema()) ? named.schema() : table.schema(),
                table.table().equalsIgnoreCase(named.table()) ? named.table() : table.table());
    }

    private List<TableChange> statement(MysqlTokens tokens) {
        if (tokens.takes("CREATE", "TABLE")) {
            tokens.takes("IF", "NOT", "EXISTS");
            return create(subject(tokens), tokens);
        } else if (tokens.takes("ALTER", "TABLE")) {
            return new MysqlAlter(this, subject(tokens), rules).read(tokens);
        } else if (tokens.takes("TRUNCATE")) {
            tokens.takes("TABLE");
            return List.of(new TableChange.TruncateTable(subject(tokens)));
        } else if (tokens.takes("DROP", "TABLE|TABLES")) {
            tokens.takes("IF", "EXISTS");
            return tokens.split(",").stream()
                    .<TableChange>map(name -> new TableChange.DropTable(subject(name)))
                    .toList();
        } else if (tokens.takes("DROP", "DATABASE|SCHEMA")) {
            tokens.takes("IF", "EXISTS");
            return List.of(new TableChange.DropSchema(new TableName(tokens.name(), "")));
        } else if (tokens.takes("RENAME", "TABLE|TABLES")) {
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

    private List<TableChange> create(TableName table, MysqlTokens tokens) {
        if (tokens.takes("LIKE") || tokens.takes("(", "LIKE")) {
            return List.of(new TableChange.CreateTableLike(table, table(tokens)));
        }
        List<ColumnDefinition> columns = new ArrayList<>();
        List<String> key = List.of();
        for (MysqlTokens definition : tokens.parenthesised().split(",")) {
            if (MysqlAlter.isConstraint(definition)) {
                key = MysqlAlter.primaryKey(definition).orElse(key);
            } else {
                MysqlColumn column = MysqlColumn.read(definition);
                key = column.primary() ? List.of(column.name()) : key;
                if (!column.virtual()) {
                    columns.add(column.definition(null));
                }
            }
        }
        tokens.upTo("PARTITION", "BY");
        TableChange.Repartition partitioned = tokens.takes("PARTITION", "BY")
                ? new MysqlPartitions(rules).clause(table, tokens)
                : new TableChange.Repartition(table, null, List.of());
        TableDefinition definition = new TableDefinition(columns, List.of(), null);
        Partitioning by = partitioned.partitioning() == null ? null : definition.spelt(partitioned.partitioning());
        return List.of(new TableChange.CreateTable(
                table, definition.withKey(definition.spelt(key)).withPartitioning(by), partitioned.partitions(), true));
    }

    private TableName subject(MysqlTokens tokens) {
        subject = table(tokens);
        return subject;
    }
}
