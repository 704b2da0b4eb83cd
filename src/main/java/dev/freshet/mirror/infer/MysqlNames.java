package dev.freshet.mirror.infer;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.TableChange;
import dev.freshet.format.Format;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.sql.TableName;
import java.util.List;

/** Finds the tables that MySQL's DDL means, where its text leaves that open. */
public record MysqlNames(CachedMirrors mirrors, Format format) {
    /** Returns DDL with the database of each table filled in. A record gives that of one table only, so another is found by its name among the mirrors. */
    public TableChange resolved(TableChange change) {
        if (change instanceof TableChange.RenameTable rename) {
            if (rename.to().schema().isEmpty()) {
                throw ambiguousNameError(rename.to());
            }
            return new TableChange.RenameTable(resolved(rename.table()), resolved(rename.to()));
        } else if (change instanceof TableChange.ExchangePartition exchange) {
            return new TableChange.ExchangePartition(
                    resolved(exchange.table()), exchange.partition(), resolved(exchange.with()));
        } else if (change instanceof TableChange.CreateTableLike like) {
            return new TableChange.CreateTableLike(resolved(like.table()), resolved(like.model()));
        } else if (change instanceof TableChange.DropTable) {
            return new TableChange.DropTable(resolved(change.table()));
        } else if (change instanceof TableChange.Unreproducible lost) {
            return new TableChange.Unreproducible(resolved(lost.table()), lost.cause(), lost.matters(), lost.column());
        }
        refuseNameDifferingInCase(change.table());
        return change;
    }

    /** Halts the source if a new table's name differs from a mirror's only in case. With lower_case_table_names they are one table, and without it two. */
    public void refuseNameDifferingInCase(TableName table) {
        if (format.mayFoldTableNames() && mirrors.find(table).isEmpty()) {
            for (Mirror other : mirrors.all()) {
                if (other.name().toString().equalsIgnoreCase(table.toString())
                        && (other.isOfMysql() || format.ignoresColumnCase())) {
                    throw ErrorCode.CANNOT_REPRODUCE.error(
                            ("%s and %s may be one table. If MySQL has lower_case_table_names=1, set the source's lower-case-table-names to true, and reset it. "
                                            + "If they are two, set that to false, and resume.")
                                    .formatted(table, other.name()));
                }
            }
        }
    }

    /** Returns a table's name with its database, which is that of the only mirror of this name if the DDL gave none. */
    private TableName resolved(TableName table) {
        if (!table.schema().isEmpty()) {
            refuseNameDifferingInCase(table);
            return table;
        }
        List<TableName> found = mirrors.all().stream()
                .map(Mirror::name)
                .filter(name -> name.table().equals(table.table()))
                .toList();
        if (found.size() > 1) {
            throw ambiguousNameError(table);
        }
        return found.isEmpty() ? table : found.get(0);
    }

    private static FreshetException ambiguousNameError(TableName table) {
        return ErrorCode.CANNOT_REPRODUCE.error("The record does not say which database the table " + table.table()
                + " is in. Skip it, and load the tables that it changed.");
    }
}
