package dev.freshet.source.slot;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.connection.SourceSession;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The publication that a slot reads. The service changes it only if it has made it, which its comment tells. PostgreSQL refuses to update
 * a published table that has no replica identity, so no such table may be in it.
 */
record Publication(String name, String slot) {

    /** Each is locked until the commit, and the lock table is shared by the whole server. */
    private static final int ADDED_AT_ONCE = 50;

    /** For each major version that had that fault, the first release that loses no changes of a table that is added under an open writer. */
    private static final Map<Long, Long> MENDED_IN = Map.of(14L, 140_018L, 15L, 150_013L, 16L, 160_009L, 17L, 170_005L);

    static Publication of(Slots.Slot slot) {
        return new Publication(slot.publication(), slot.name());
    }

    /** Reads the publication's oid, which is 0 if it is missing. */
    long oid(SourceSession session) {
        return session.number(
                "SELECT coalesce(max(oid::bigint), 0) FROM pg_publication WHERE pubname = " + Sql.literal(name));
    }

    /** Returns whether the service has created the publication, and may change it. */
    boolean isOurs(SourceSession session) {
        return session.number("SELECT count(*) FROM pg_publication WHERE " + isOursCondition()) > 0;
    }

    /** Creates the publication, with no tables yet, since it must be older than the slot. If the role cannot, the error has the statement to run. */
    void create(SourceSession session, List<SourceCatalog.Table> wanted) {
        List<SourceCatalog.Member> entries = wanted.stream()
                .flatMap(table -> table.publicationEntries().stream())
                .distinct()
                .toList();
        boolean allowed = session.number("SELECT has_database_privilege(current_database(), 'CREATE')::int") == 1;
        String options = session.number("SELECT current_setting('server_version_num')::int") >= 180_000
                ? " WITH (publish_generated_columns = stored)"
                : "";
        if (!allowed || (!entries.isEmpty() && entries.stream().noneMatch(SourceCatalog.Member::listable))) {
            throw ErrorCode.UNAVAILABLE.error(
                    "The source has no publication %s, and the role cannot make it: %s. Have the tables' owner run: CREATE PUBLICATION %s%s%s"
                            .formatted(
                                    name,
                                    allowed ? "it does not own the tables" : "it lacks CREATE on the database",
                                    Sql.name(name),
                                    entries.isEmpty() ? "" : " FOR TABLE " + onlyTableList(entries),
                                    options));
        }
        session.execute("CREATE PUBLICATION %1$s%2$s; COMMENT ON PUBLICATION %1$s IS %3$s"
                .formatted(Sql.name(name), options, ownerCommentLiteral()));
    }

    /** Makes the publication list the wanted tables and no others. Returns whether it has tried any change; {@code failures} hears of those that failed. */
    boolean setTables(SourceSession session, List<SourceCatalog.Table> wanted, Consumer<String> failures) {
        if (!isOurs(session)) {
            return false;
        }
        Map<Long, SourceCatalog.Member> entries = new LinkedHashMap<>();
        wanted.forEach(table -> table.publicationEntries().forEach(member -> entries.put(member.oid(), member)));
        List<Long> listed = session.query(
                "SELECT prrelid::bigint FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE pubname = "
                        + Sql.literal(name),
                (row, number) -> row.getLong(1));
        List<Long> unwanted =
                listed.stream().filter(oid -> !entries.containsKey(oid)).toList();
        listed.forEach(entries::remove);
        entries.values().removeIf(member -> !member.listable());
        List<SourceCatalog.Member> missing = List.copyOf(entries.values());
        for (int from = 0; from < missing.size(); from += ADDED_AT_ONCE) {
            List<SourceCatalog.Member> some = missing.subList(from, Math.min(missing.size(), from + ADDED_AT_ONCE));
            if (addTables(session, some).isPresent()) {
                some.forEach(member -> addTables(session, List.of(member))
                        .ifPresent(cause ->
                                failures.accept(member.qualified() + " could not be published yet. " + cause)));
            }
        }
        if (!unwanted.isEmpty()) {
            tableNames(session, "SELECT unnest(" + SourceDatabase.oidArrayLiteral(unwanted) + ")")
                    .forEach(table -> {
                        try {
                            removeTable(session, table);
                        } catch (FreshetException error) {
                            failures.accept(
                                    table + " could not be taken out of the publication yet. " + error.getMessage());
                        }
                    });
        }
        return !missing.isEmpty() || !unwanted.isEmpty();
    }

    /** Takes the tables out of the publication that cannot be updated while they are in it. Returns whether there were any. */
    boolean removeTablesWithoutReplicaIdentity(SourceSession session) {
        // After an upgrade to PostgreSQL 18, which wants a replica identity's generated columns published.
        if (session.number("SELECT count(*) FROM pg_publication p WHERE to_jsonb(p) ->> 'pubgencols' = 'n' AND "
                        + isOursCondition())
                > 0) {
            session.execute("ALTER PUBLICATION " + Sql.name(name) + " SET (publish_generated_columns = stored)");
        }
        List<String> unidentified = tablesWithoutReplicaIdentity(session);
        for (String table : unidentified) {
            try {
                removeTable(session, table);
            } catch (FreshetException error) {
                if (!SqlErrors.isLockBusy(error)) {
                    throw error;
                }
                // A concurrent index build keeps it in for as long as it takes, and lets the writers go on failing.
                // Dropping the publication needs no lock on a table. The slot is then replaced, as after any such loss.
                if (session.number(
                                "SELECT count(*) FROM pg_locks WHERE granted AND mode = 'ShareUpdateExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND relation = to_regclass("
                                        + Sql.literal(table) + ")")
                        > 0) {
                    drop(session);
                    break;
                }
            }
        }
        return !unidentified.isEmpty();
    }

    private List<String> tablesWithoutReplicaIdentity(SourceSession session) {
        return tableNames(session, """
                WITH RECURSIVE tree (listed, oid) AS (
                    SELECT prrelid, prrelid FROM pg_publication_rel WHERE prpubid IN (SELECT oid FROM pg_publication WHERE %s)
                    UNION ALL
                    SELECT listed, inhrelid FROM tree JOIN pg_class c USING (oid) JOIN pg_inherits ON inhparent = c.oid WHERE c.relkind = 'p')
                SELECT listed FROM tree JOIN pg_class c USING (oid) WHERE c.relkind = 'r' AND c.relpersistence = 'p' AND NOT %s""".formatted(isOursCondition(), SourceCatalog.IDENTIFIED));
    }

    /** Drops the publication, if the service has created it. */
    void drop(SourceSession session) {
        if (isOurs(session)) {
            // The watcher may be waiting for a table's lock in a change of the publication.
            session.execute("SET LOCAL lock_timeout = '5s'; DROP PUBLICATION " + Sql.name(name));
        }
    }

    /**
     * Adds tables to the publication. Returns why it failed. The first lock stops no writer, and is awaited long enough for autovacuum to give
     * way. The source script may then want one that does. Under the lock, a table that has just lost its replica identity leaves again before
     * anybody sees it.
     */
    private Optional<String> addTables(SourceSession session, List<SourceCatalog.Member> members) {
        try {
            long version = session.number("SELECT current_setting('server_version_num')::int");
            session.execute("BEGIN; SET LOCAL lock_timeout = '2s'; LOCK TABLE " + onlyTableList(members)
                    + " IN SHARE UPDATE EXCLUSIVE MODE");
            if (version < MENDED_IN.getOrDefault(version / 10_000, 0L)) {
                awaitWriters(session, members);
            }
            session.execute("SET LOCAL lock_timeout = '100ms'; ALTER PUBLICATION " + Sql.name(name) + " ADD TABLE "
                    + onlyTableList(members));
            tablesWithoutReplicaIdentity(session).forEach(table -> removeTable(session, table));
            session.execute("COMMIT");
            return Optional.empty();
        } catch (FreshetException error) {
            session.execute("ROLLBACK");
            return Optional.of(error.getMessage());
        }
    }

    /** Waits for the transactions that are writing these tables. New writers queue behind this lock, so the wait for all of them together is short. */
    private static void awaitWriters(SourceSession session, List<SourceCatalog.Member> members) {
        try {
            session.execute("SET LOCAL statement_timeout = '200ms'");
            session.execute("LOCK TABLE "
                    + Sql.list(members, member -> member.qualified().sql()) + " IN SHARE MODE");
            session.execute("SET LOCAL statement_timeout = 0");
        } catch (FreshetException error) {
            throw !SqlErrors.state(error).equals("57014")
                    ? error
                    : new FreshetException(
                            ErrorCode.UNAVAILABLE,
                            "A transaction is writing it, and a PostgreSQL from before May 2025 could then lose its later changes.",
                            error);
        }
    }

    private static List<String> tableNames(SourceSession session, String oids) {
        return session.texts("SELECT oid::regclass::text FROM pg_class WHERE oid IN (" + oids + ")");
    }

    private void removeTable(SourceSession session, String table) {
        session.execute(
                "SET LOCAL lock_timeout = '2s'; ALTER PUBLICATION " + Sql.name(name) + " DROP TABLE ONLY " + table);
    }

    /** Returns, as a SQL literal, the comment that marks the publication as the service's. The source script knows how it begins. */
    private String ownerCommentLiteral() {
        return Sql.literal("Freshet keeps this publication for the slot " + slot + ", and changes its tables.");
    }

    private String isOursCondition() {
        return "pubname = %s AND obj_description(oid, 'pg_publication') = %s AND pg_has_role(pubowner, 'USAGE')"
                .formatted(Sql.literal(name), ownerCommentLiteral());
    }

    private static String onlyTableList(List<SourceCatalog.Member> members) {
        return Sql.list(members, member -> "ONLY " + member.qualified().sql());
    }
}
