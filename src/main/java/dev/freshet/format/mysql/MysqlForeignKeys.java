package dev.freshet.format.mysql;

import dev.freshet.event.ForeignKey;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Optional;

/** Reads FOREIGN KEY clauses. */
final class MysqlForeignKeys {

    /** Empty if the constraint is of another kind. A parent with no database is in its child's. */
    static Optional<ForeignKey> read(MysqlTokens constraint, TableName child, MysqlDdl ddl) {
        String name = constraint.takes("CONSTRAINT") && !constraint.sees("FOREIGN|PRIMARY|UNIQUE|CHECK")
                ? constraint.name()
                : null;
        if (!constraint.takes("FOREIGN", "KEY")) {
            return Optional.empty();
        }
        constraint.upTo("(");
        List<String> columns = constraint.parenthesised().names();
        constraint.expect("REFERENCES");
        boolean qualified = constraint.rest().upTo("(").holds(".");
        TableName parent = ddl.table(constraint);
        // MariaDB takes the child's names for the parent's where none are given.
        List<String> referred =
                constraint.sees("(") ? constraint.parenthesised().names() : columns;
        return Optional.of(new ForeignKey(
                name,
                columns,
                qualified ? parent : new TableName(child.schema(), parent.table()),
                referred,
                action(constraint, "DELETE"),
                action(constraint, "UPDATE")));
    }

    /** Some servers ignore REFERENCES in a column's own definition, and others do not. */
    static boolean actsInline(MysqlTokens column) {
        return action(column, "DELETE|UPDATE") != ForeignKey.Action.NONE;
    }

    /** Any other engine reads the clause and forgets it. */
    static boolean areKept(MysqlTokens options) {
        options.upTo("ENGINE");
        return !(options.takes("ENGINE", "=") || options.takes("ENGINE"))
                || options.name().equalsIgnoreCase("InnoDB");
    }

    private static ForeignKey.Action action(MysqlTokens clause, String event) {
        return clause.holds("ON", event, "CASCADE")
                ? ForeignKey.Action.CASCADE
                : clause.holds("ON", event, "SET", "NULL") ? ForeignKey.Action.SET_NULL : ForeignKey.Action.NONE;
    }
}
