package dev.freshet.mirror.write;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableChange;
import dev.freshet.format.Shards;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.DependentViews;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import lombok.RequiredArgsConstructor;

/**
 * For DDL that moves rows between tables: a swap by rename, an exchange, or a partition that joins its parent.
 * The rows were placed by their old table's shard, which is often none.
 */
@RequiredArgsConstructor
final class ShardTrimmer {
    private final Database database;
    private final CachedMirrors mirrors;
    private final DependentViews views;
    private final Shards shards;

    /** Runs DDL, and then deletes the rows that it has moved into a table whose shard they are not of. */
    void runAndTrim(TableChange change, Runnable ddl) {
        int before = shards.byTable().isEmpty() ? 0 : mirrors.all().size();
        ddl.run();
        if (change instanceof TableChange.RenameTable rename) {
            afterRowsMoved(rename.table(), rename.to());
        } else if (change instanceof TableChange.ExchangePartition exchange) {
            afterRowsMoved(exchange.table(), exchange.with());
            afterRowsMoved(exchange.with(), exchange.table());
        } else if (before > 0 && mirrors.all().size() < before) {
            trim(change.table());
        }
    }

    /** Trims a table that has got another's rows, and doubts it if that one had only a shard of them. */
    private void afterRowsMoved(TableName from, TableName to) {
        if (!shards.of(from).equals(shards.of(to))) {
            trim(to);
            shards.of(from)
                    .flatMap(any -> mirrors.find(to))
                    .ifPresent(mirror -> mirrors.addDoubt(mirror, DoubtCode.PART_OF_SHARD.of(from)));
        }
    }

    /** Deletes a mirror's rows that belong to other shards. */
    private void trim(TableName table) {
        shards.of(table)
                .ifPresent(shard -> mirrors.find(table).ifPresent(mirror -> {
                    shard.obstacle(table, mirror.definition()).ifPresent(cause -> {
                        throw ValueRules.refusal(cause);
                    });
                    TypedColumn column =
                            mirror.column(shard.column()).orElseThrow().typed();
                    if (database.execute("DELETE FROM " + table.sql() + " WHERE NOT "
                                    + shard.condition(column.sql(), column.type()))
                            > 0) {
                        views.tableChanged(table, "The table got rows of other shards, which were removed");
                    }
                }));
    }
}
