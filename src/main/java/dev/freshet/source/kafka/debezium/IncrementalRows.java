package dev.freshet.source.kafka.debezium;

import dev.freshet.event.Change;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Review;
import dev.freshet.source.order.SpilledEvent;
import java.time.Duration;
import java.util.List;
import lombok.RequiredArgsConstructor;

/** Reviews the events that belong to no Debezium transaction. An incremental snapshot reads a chunk, the table is truncated, and only then
 * is the chunk sent. Nothing tells its rows from ones that were inserted since, so a row that comes so soon has its table doubted.
 */
@RequiredArgsConstructor
final class IncrementalRows implements Review {
    private static final Duration CHUNK_TIME = Duration.ofSeconds(5);
    private static final Duration REMEMBERED = Duration.ofDays(1);

    private final Progress progress;
    private final Facts facts;

    /** Makes an event that halts the source when it is published, for a fault that no one record has. */
    static Event haltingEvent(String cause) {
        return new Event.Changes(List.of(), Event.Order.ARRIVAL, cause);
    }

    @Override
    public void judge(SpilledEvent event, Verdicts verdicts) {
        if (event.changes().isEmpty() && event.statement() != null) {
            verdicts.halt(event, Coverage.UNREACHED, event.statement());
        } else if (event.ordinal() == Event.Order.TOMBSTONE.ordinal()) {
            judgeTombstone(event, verdicts);
        } else {
            judgeRows(event, verdicts);
        }
    }

    /** Applies a tombstone as a delete, and drops its key's waiting rows. It has no position, so its table is doubted if a load may be newer. */
    private void judgeTombstone(SpilledEvent event, Verdicts verdicts) {
        progress.debezium().compactions++;
        verdicts.supersede(event);
        TableName table = event.changes().get(0).table();
        if (facts.tables().stream()
                .filter(mirror -> mirror.name().equals(table))
                .map(mirror -> mirror.coverage().loadedAt())
                .anyMatch(loadedAt -> loadedAt != null && loadedAt.isAfter(progress.reached()))) {
            verdicts.warn(new OrderDoubt(table, DoubtCode.TOMBSTONE_AFTER_LOAD, false));
        }
        verdicts.apply(event, null);
    }

    /** Applies rows that belong to no transaction. Their table is doubted if they came just after DDL that removed rows from it. */
    private void judgeRows(SpilledEvent event, Verdicts verdicts) {
        for (Change change : event.changes()) {
            if (!progress.debezium().removals.isEmpty()
                    && change instanceof RowChange row
                    && row.snapshot() == null
                    && event.producedAt() - CHUNK_TIME.toMillis()
                            <= progress.debezium()
                                    .removals
                                    .getOrDefault(mirrorNameOf(row).toString(), Long.MIN_VALUE)) {
                verdicts.warn(new OrderDoubt(row.table(), DoubtCode.INCREMENTAL_SNAPSHOT_OVERLAPPED, false));
            }
        }
        verdicts.apply(event, null);
    }

    /** Notes in the progress when an event's DDL has removed rows from a table. */
    void noteRemovals(SpilledEvent event) {
        for (Change change : event.changes()) {
            if (TableChange.removesRows(change)) {
                progress.debezium()
                        .removals
                        .values()
                        .removeIf(earlier -> earlier < event.producedAt() - REMEMBERED.toMillis());
                progress.debezium().removals.put(mirrorNameOf(change).toString(), event.producedAt());
            }
        }
    }

    private TableName mirrorNameOf(Change change) {
        return facts.tables().stream()
                .filter(table -> table.leaves().contains(change.table()))
                .map(Facts.Table::name)
                .findFirst()
                .orElse(change.table());
    }
}
