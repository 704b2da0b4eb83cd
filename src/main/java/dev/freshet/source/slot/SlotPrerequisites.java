package dev.freshet.source.slot;

import dev.freshet.ErrorCode;
import dev.freshet.source.connection.SourceSession;
import java.util.ArrayList;
import java.util.List;

/** What a source must allow before its slot can be read, each with its cure. */
final class SlotPrerequisites {

    /** Throws, with the cures, if the source's version, its settings or the role do not allow reading a slot. */
    static void check(SourceSession session) {
        session
                .query(
                        """
                SELECT current_setting('server_version_num')::int, pg_is_in_recovery(), current_setting('wal_level'), quote_ident(rolname),
                    rolsuper OR rolreplication OR EXISTS (SELECT FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'MEMBER'))
                FROM pg_roles WHERE rolname = session_user""",
                        (row, number) -> unmetRequirements(
                                row.getInt(1),
                                row.getBoolean(2),
                                row.getString(3),
                                row.getString(4),
                                row.getBoolean(5)))
                .stream()
                .filter(cures -> !cures.isEmpty())
                .forEach(cures -> {
                    throw ErrorCode.UNAVAILABLE.error(String.join(" ", cures));
                });
    }

    private static List<String> unmetRequirements(
            int version, boolean standby, String walLevel, String role, boolean replicates) {
        List<String> cures = new ArrayList<>();
        if (version < 140_000) {
            cures.add("The source must be PostgreSQL 14 or later.");
        }
        if (standby) {
            cures.add("The source is a standby. Give database.url the primary's address.");
        }
        if (!walLevel.equals("logical")) {
            cures.add("The source's wal_level is " + walLevel
                    + ". Run ALTER SYSTEM SET wal_level = logical, and restart it. "
                    + "Instead of that statement, set rds.logical_replication to 1 on RDS and Aurora, the flag cloudsql.logical_decoding to on in Cloud SQL, "
                    + "or the server parameter wal_level on Azure.");
        }
        if (!replicates) {
            cures.add(
                    "The role %1$s may not replicate. Run ALTER ROLE %1$s REPLICATION, also in Cloud SQL and on Azure. On RDS and Aurora, run GRANT rds_replication TO %1$s."
                            .formatted(role));
        }
        return cures;
    }
}
