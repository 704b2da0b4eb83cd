package dev.freshet.source.kafka.order;

import dev.freshet.event.Change;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.SpilledEvent;
import java.util.List;
import java.util.stream.Stream;

/** Finds the tables that may be wrong after DDL whose place among the rows is not known. */
public final class DdlDoubts {

    /** Returns a doubt for each table whose rows or columns the event's DDL changes. */
    public static List<OrderDoubt> of(SpilledEvent event, Facts facts, DoubtCode code) {
        return event.changes().stream()
                .flatMap(change -> changedTables(change, facts))
                .map(table -> new OrderDoubt(table, code, false))
                .toList();
    }

    private static Stream<TableName> changedTables(Change change, Facts facts) {
        if (change instanceof TableChange.RenameTable rename) {
            return Stream.of(rename.table(), rename.to());
        } else if (change instanceof TableChange.ExchangePartition exchange) {
            return Stream.of(exchange.table(), exchange.with());
        } else if (change instanceof TableChange.DropSchema) {
            return facts.tables().stream()
                    .map(Facts.Table::name)
                    .filter(table -> table.schema().equals(change.table().schema()));
        }
        boolean harmless = change instanceof TableChange.CreateTable
                || change instanceof TableChange.CreateTableLike
                || change instanceof TableChange.Repartition
                || change instanceof TableChange.AddPartition
                || change instanceof TableChange.ReorganizePartitions
                || change instanceof TableChange.Warning;
        return harmless ? Stream.of() : Stream.of(change.table());
    }
}
