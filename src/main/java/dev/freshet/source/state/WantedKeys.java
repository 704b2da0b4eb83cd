package dev.freshet.source.state;

import dev.freshet.format.PostgresText;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.MirrorKeys;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Polls;
import dev.freshet.postgres.sql.CopyRows;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * The keys of rows that are to be fetched from the source. A key may be there more than once: a fetch takes away only the entries that it
 * began with, and so keeps one that a later change has added.
 */
@Component
@RequiredArgsConstructor
public final class WantedKeys {
    /** In place of a column's name. */
    public static final String WHOLE_ROW = "*";

    /** An expression that changes at each poll while any key is wanted. */
    public static final String STAMP = Polls.whenever("SELECT FROM freshet.wanted_key");

    /** A SELECT of each {@code log_id}, with each column {@code wanted} of it. */
    static final String COLUMNS = "SELECT log_id, unnest(columns) AS wanted FROM freshet.wanted_key";

    /** Entries with no columns are a verify's suspects: they differed once, and count only if they do again. */
    public record Batch(List<Long> ids, Set<List<String>> keys, boolean suspects) {}

    public record Wanted(ChangeLog log, List<String> key, List<String> columns) {}

    private final Database database;

    public void add(Collection<Wanted> all) {
        CopyRows rows = new CopyRows();
        all.forEach(wanted -> rows.add(wanted.log().id())
                .add(PostgresText.array(wanted.key()))
                .add(PostgresText.array(wanted.columns()))
                .endRow());
        if (!rows.isEmpty()) {
            database.copy("freshet.wanted_key (log_id, key, columns)", rows);
        }
    }

    /** Adds the keys that a SELECT gives as suspects, which a verify reads again before it counts them as wrong. */
    public void addSuspects(ChangeLog log, String keys) {
        database.execute(
                "INSERT INTO freshet.wanted_key (log_id, key, columns) SELECT ?, key, '{}' FROM (" + keys
                        + ") suspects",
                log.id());
    }

    /** Returns the text of a SELECT of the keys that the stream is known to have left wrong. */
    public String selectKnownWrongKeys(ChangeLog log) {
        return "SELECT key FROM freshet.wanted_key WHERE columns <> '{}' AND log_id = " + log.id();
    }

    /** Reads the oldest entries of a mirror, as many as are either all suspects or all not. */
    public Batch oldest(ChangeLog log, int most) {
        List<Long> ids = new ArrayList<>();
        Set<List<String>> keys = new LinkedHashSet<>();
        List<Boolean> kinds = new ArrayList<>();
        database.stream(
                "SELECT key, id, columns = '{}' FROM freshet.wanted_key WHERE log_id = ? ORDER BY id LIMIT " + most,
                0,
                row -> {
                    kinds.add(row.getBoolean(3));
                    if (row.getBoolean(3) == kinds.get(0)) {
                        keys.add(MirrorKeys.read(row, 0));
                        ids.add(row.getLong(2));
                    }
                },
                log.id());
        return new Batch(ids, keys, !kinds.isEmpty() && kinds.get(0));
    }

    /** Deletes the oldest entries that are no suspects, and returns their keys. */
    public Set<List<String>> take(ChangeLog log, int most) {
        return Set.copyOf(database.query(
                "DELETE FROM freshet.wanted_key WHERE log_id = ? AND id IN (SELECT id FROM freshet.wanted_key WHERE log_id = ? AND columns <> '{}' ORDER BY id LIMIT ?) RETURNING key",
                MirrorKeys::read,
                log.id(),
                log.id(),
                most));
    }

    public void remove(ChangeLog log, Batch batch) {
        database.execute(
                "DELETE FROM freshet.wanted_key WHERE log_id = ? AND id = ANY (?::bigint[])",
                log.id(),
                batch.ids().toArray(Long[]::new));
    }

    /** Deletes a mirror's wanted keys, or only those that are a verify's suspects. */
    public void clear(ChangeLog log, boolean onlySuspects) {
        database.execute(
                "DELETE FROM freshet.wanted_key WHERE log_id = ? AND (columns = '{}' OR NOT ?)",
                log.id(),
                onlySuspects);
    }

    /** The number of the newest entry, or 0. */
    public long newestId(ChangeLog log) {
        return database.number("SELECT coalesce(max(id), 0) FROM freshet.wanted_key WHERE log_id = ?", log.id());
    }

    public boolean hasEntriesUpTo(ChangeLog log, long id) {
        return database.exists("SELECT FROM freshet.wanted_key WHERE log_id = ? AND id <= ?", log.id(), id);
    }

    public boolean hasMoreThan(ChangeLog log, int count) {
        return database.exists("SELECT FROM freshet.wanted_key WHERE log_id = ? OFFSET ?", log.id(), count);
    }

    /** For each log that has entries, the columns that they name. */
    public Map<ChangeLog, Set<String>> wantedColumnsByLog() {
        Map<ChangeLog, Set<String>> columns = new HashMap<>();
        database.stream(
                "SELECT DISTINCT columns, log_id FROM freshet.wanted_key",
                0,
                row -> columns.computeIfAbsent(new ChangeLog(row.getInt(2)), log -> new TreeSet<>())
                        .addAll(MirrorKeys.read(row, 0)));
        return columns;
    }
}
