package dev.freshet.view;

import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A view's definition as it was read.
 *
 * @param previous the revision whose rows readers still see while a new query is not built. It comes back if the build fails.
 * @param rejection why the last new query was given up
 * @param adopted the storage parameters of the materialized view that it has replaced, as in {@code fillfactor=70}. Null if it has replaced none.
 */
public record View(
        int id,
        String name,
        ChangeLog log,
        Revision revision,
        @Nullable Revision previous,
        @Nullable String rejection,
        boolean configured,
        long version,
        @Nullable List<String> adopted) {
    /** One that is only planned. */
    public static View draft(String name, Revision revision) {
        return new View(0, name, new ChangeLog(0), revision, null, null, false, 0, null);
    }

    public ViewOptions options() {
        return revision.options();
    }

    public View with(Revision restated) {
        return new View(id, name, log, restated, previous, rejection, configured, version, adopted);
    }

    public TableName table() {
        return options().tableOf(name);
    }

    /**
     * An empty table whose lock is the right to write the view. Unlike an advisory lock, LOCK TABLE takes no snapshot, so
     * a task that had to wait sees what the one before it wrote.
     */
    public TableName lock() {
        return lock(id);
    }

    public static TableName lock(int id) {
        return TableName.data("lock_" + id);
    }

    /** Where the table waits that is to take its table's place. */
    public TableName nextTable() {
        return new TableName(TableName.NEXT + id, table().table());
    }

    public String hiddenPrefix() {
        return hiddenPrefix(id);
    }

    public static String hiddenPrefix(int id) {
        return "view_" + id + "_";
    }
}
