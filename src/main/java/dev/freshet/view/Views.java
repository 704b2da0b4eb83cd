package dev.freshet.view;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The definitions of views: stores them, finds them, and finds the views that they read. */
@Component
@RequiredArgsConstructor
public final class Views {
    /** A SELECT of each view's {@code id}, {@code name}, {@code schema_name}, {@code table_name}, {@code log_id} and {@code version}, and of whether it is {@code replacing} a built query. Its {@code row_version} changes with any write of it. */
    public static final String ALL =
            "SELECT id, name, schema_name, table_name, log_id, version, previous_revision IS NOT NULL AS replacing, xmin::text AS row_version FROM freshet.view_definition";

    /** An expression that changes whenever any view is defined, changed or dropped. */
    public static final String STAMP = "(SELECT sum(hashint8(xmin::text::bigint + id)) FROM freshet.view_definition)";

    private static final StoredFormat<Revision> REVISION = StoredFormat.of("revision", 2, Revision.class);

    private final Database database;

    public Optional<View> find(String name) {
        return database
                .read("SELECT * FROM freshet.view_definition WHERE name = ?", Views::read, Sql.storable(name))
                .stream()
                .findFirst();
    }

    public Optional<View> find(int id) {
        return database.first("SELECT * FROM freshet.view_definition WHERE id = ?", Views::read, id);
    }

    public Optional<View> storedIn(TableName table) {
        return database.first(
                "SELECT * FROM freshet.view_definition WHERE schema_name = ? AND table_name = ?",
                Views::read,
                table.schema(),
                table.table());
    }

    public View named(String name) {
        return find(name).orElseThrow(() -> notFound(name));
    }

    public static FreshetException notFound(String name) {
        return ErrorCode.NOT_FOUND.error("There is no view " + name + ".");
    }

    public List<View> all() {
        return database.query("SELECT * FROM freshet.view_definition", Views::read).stream()
                .sorted(Comparator.comparing(View::name))
                .toList();
    }

    /** If a materialized view has its table's name, it counts as adopted. */
    public View add(String name, ChangeLog log, Revision revision, boolean configured) {
        TableName table = revision.options().tableOf(name);
        return database.sql("""
                        INSERT INTO freshet.view_definition (name, schema_name, table_name, log_id, revision, configured, version, adopted, adopted_oid)
                        SELECT ?, ?, ?, ?, ?, ?, nextval('freshet.view_version'), CASE WHEN c.oid IS NOT NULL THEN coalesce(reloptions, '{}') END, c.oid
                        FROM (SELECT) one LEFT JOIN pg_class c ON c.oid = to_regclass(?)
                        RETURNING *""")
                .params(
                        name,
                        table.schema(),
                        table.table(),
                        log.id(),
                        REVISION.write(revision),
                        configured,
                        table.sql())
                .query(Views::read)
                .single();
    }

    /** Reads a view afresh, once no task is between {@link #isCurrent} and its commit, and keeps it for this transaction to change. */
    public Optional<View> lock(View view) {
        return database.first(
                "SELECT * FROM freshet.view_definition WHERE id = ? FOR NO KEY UPDATE", Views::read, view.id());
    }

    /** {@code toFallBackOn} comes back if the new revision cannot be built. */
    public View replace(View view, Revision revision, @Nullable Revision toFallBackOn, boolean configured) {
        return database.sql("""
                UPDATE freshet.view_definition SET revision = ?, previous_revision = ?, rejection = NULL, unresolved = NULL, configured = ?, version = nextval('freshet.view_version')
                WHERE id = ? RETURNING *""")
                .param(REVISION.write(revision))
                .param(toFallBackOn == null ? null : REVISION.write(toFallBackOn))
                .params(configured, view.id())
                .query(Views::read)
                .single();
    }

    /** Stores what a new plan has found that the same query depends on. The version stays, since the view's rows are right for it. */
    public void restate(View view) {
        database.execute(
                "UPDATE freshet.view_definition SET revision = ? WHERE id = ? AND version = ?",
                REVISION.write(view.revision()),
                view.id(),
                view.version());
    }

    public View reject(View view, String cause) {
        return database.sql("""
                UPDATE freshet.view_definition SET revision = previous_revision, previous_revision = NULL, rejection = ?, version = nextval('freshet.view_version')
                WHERE id = ? RETURNING *""")
                .params(Sql.storable(cause), view.id())
                .query(Views::read)
                .single();
    }

    /** Asks {@link Database#later} whether the definition still has this version, which it then keeps until the commit. FOR SHARE lets barriers, with their foreign key, be raised. */
    public BooleanSupplier isCurrent(View view) {
        Supplier<List<Boolean>> found = database.later(
                "SELECT FROM freshet.view_definition WHERE id = ? AND version = ? FOR SHARE",
                (row, number) -> true,
                view.id(),
                view.version());
        return () -> !found.get().isEmpty();
    }

    /** The version stays, since the view's rows are right for it. */
    public View forgetPrevious(View view) {
        database.execute("UPDATE freshet.view_definition SET previous_revision = NULL WHERE id = ?", view.id());
        return new View(
                view.id(),
                view.name(),
                view.log(),
                view.revision(),
                null,
                null,
                view.configured(),
                view.version(),
                view.adopted());
    }

    /** Whether the relation under its table's name is the materialized view that it was defined to replace. */
    public boolean isAdopting(View view) {
        return database.exists(
                "SELECT FROM freshet.view_definition WHERE id = ? AND adopted_oid = to_regclass(?)",
                view.id(),
                view.table().sql());
    }

    public void noteUnresolved(View view, String cause) {
        database.execute(
                "UPDATE freshet.view_definition SET unresolved = ? WHERE id = ? AND version = ? AND unresolved IS DISTINCT FROM ?",
                Sql.storable(cause),
                view.id(),
                view.version(),
                Sql.storable(cause));
    }

    /** Why the last try to resolve its query again has failed, if it has. */
    public Optional<String> unresolved(View view) {
        return database.first(
                "SELECT unresolved FROM freshet.view_definition WHERE id = ? AND unresolved IS NOT NULL",
                (row, number) -> row.getString(1),
                view.id());
    }

    public void delete(View view) {
        database.execute("DELETE FROM freshet.view_definition WHERE id = ?", view.id());
    }

    public String nameOf(int id) {
        return database.text("SELECT name FROM freshet.view_definition WHERE id = ?", id);
    }

    /** The views that a revision reads, at any depth, each after those that it reads itself. */
    public List<View> upstreamOf(Revision revision) {
        Map<String, View> found = new LinkedHashMap<>();
        collect(revision, found, new HashSet<>());
        return List.copyOf(found.values());
    }

    /** Whether a revision reads this view at any depth, also through a query that may yet come back. */
    public boolean reaches(Revision revision, String name) {
        Set<String> seen = new HashSet<>(revision.upstream());
        Deque<String> open = new ArrayDeque<>(seen);
        while (!open.isEmpty()) {
            find(open.pop()).stream()
                    .flatMap(view -> Stream.concat(Stream.of(view.revision()), Stream.ofNullable(view.previous())))
                    .flatMap(each -> each.upstream().stream())
                    .filter(seen::add)
                    .forEach(open::push);
        }
        return seen.contains(name);
    }

    private static View read(ResultSet row, int number) throws SQLException {
        String previous = row.getString("previous_revision");
        return new View(
                row.getInt("id"),
                row.getString("name"),
                new ChangeLog(row.getInt("log_id")),
                REVISION.read(row.getString("revision")),
                previous == null ? null : REVISION.read(previous),
                row.getString("rejection"),
                row.getBoolean("configured"),
                row.getLong("version"),
                row.getArray("adopted") == null
                        ? null
                        : List.of((String[]) row.getArray("adopted").getArray()));
    }

    private void collect(Revision revision, Map<String, View> found, Set<String> seen) {
        for (String name : revision.upstream()) {
            if (seen.add(name)) {
                find(name).ifPresent(view -> {
                    collect(view.revision(), found, seen);
                    found.put(name, view);
                });
            }
        }
    }
}
