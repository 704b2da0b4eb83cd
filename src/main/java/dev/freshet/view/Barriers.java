package dev.freshet.view;

import dev.freshet.event.Partition;
import dev.freshet.mirror.ChangeLog;
import dev.freshet.mirror.LogReaders;
import dev.freshet.mirror.Readers;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import java.time.Clock;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Raises and releases barrier entries. They are raised in the transaction that breaks the baseline. */
@Component
public final class Barriers implements Readers {
    private record Reader(int viewId, boolean followed) {}

    private final Database database;
    private final BarrierRepository entries;
    private final LogReaders logReaders;
    private final Clock clock;

    Barriers(Database database, BarrierRepository entries, LogReaders logReaders, Clock clock) {
        this.logReaders = logReaders;
        this.database = database;
        this.entries = entries;
        this.clock = clock;
    }

    public List<BarrierEntry> of(View view) {
        return entries.findByViewIdOrderById(view.id());
    }

    public List<BarrierEntry> all() {
        return entries.findAll();
    }

    /** Compare-and-clear: deletes these entries, by id and version. One raised since they were read stays. */
    public void release(List<BarrierEntry> read) {
        if (!read.isEmpty()) {
            entries.deleteAll(read);
            entries.flush();
        }
    }

    /** For stored rows that may themselves be wrong. With no partition, the barrier is complete. */
    public void doubt(View view, @Nullable TableName table, @Nullable Partition partition, String reason) {
        entries.save(new BarrierEntry(view.id(), table, partition, Sql.storable(reason), true, clock.instant()));
    }

    void raise(int viewId, @Nullable TableName table, @Nullable Partition partition, String reason) {
        entries.save(new BarrierEntry(viewId, table, partition, Sql.storable(reason), false, clock.instant()));
    }

    @Override
    public boolean any(TableName table) {
        return !readers(table, null).isEmpty();
    }

    @Override
    public void partitionChanged(TableName table, Partition partition, String reason) {
        readers(table, null)
                .forEach(reader -> raise(reader.viewId(), table, reader.followed() ? partition : null, reason));
    }

    @Override
    public void tableChanged(TableName table, String reason) {
        readers(table, null).forEach(reader -> raise(reader.viewId(), table, null, reason));
    }

    @Override
    public void tableReplaced(TableName table, ChangeLog log, String reason) {
        logReaders.setReaders(
                log, readers(table, null).stream().map(Reader::viewId).toList());
        tableChanged(table, reason);
    }

    @Override
    public void columnChanged(TableName table, String column, String reason) {
        readers(table, column).forEach(reader -> raise(reader.viewId(), table, null, reason));
    }

    private List<Reader> readers(TableName table, @Nullable String column) {
        return database.sql("""
                SELECT view_id, followed FROM freshet.view_input
                WHERE schema_name = ? AND table_name = ? AND (?::text IS NULL OR columns && ARRAY[?::text, '*'])
                ORDER BY view_id""")
                .params(table.schema(), table.table())
                .param(column)
                .param(column)
                .query((row, number) -> new Reader(row.getInt(1), row.getBoolean(2)))
                .list();
    }
}
