package dev.freshet.capture;

import java.util.List;

/**
 * One step of a long migration of a {@code Shape}, with what it does to the view of its totals. The steps build on each other.
 *
 * @param statements with {@code $table} and {@code $leaf}
 * @param suffix what the table's name ends in afterwards
 */
record Alteration(String statements, Effect effect, String suffix) {
    enum Effect {
        NONE,
        BARRIER,
        /** The query cannot run until a later step. */
        FAILURE,
        /** The query can run again. */
        RECOVERY
    }

    static final List<Alteration> ALL = List.of(
            new Alteration(
                    "ALTER TABLE $table ADD extra int DEFAULT 1, ADD noise float8 DEFAULT random()", Effect.NONE),
            new Alteration(
                    "ALTER TABLE $table RENAME spare TO idle; ALTER TABLE $table ALTER idle TYPE int USING length(idle)",
                    Effect.NONE),
            new Alteration(
                    "ALTER TABLE $table DROP idle, ALTER k SET NOT NULL, ADD CHECK (k < 9); CREATE INDEX ON $table (k)",
                    Effect.NONE),
            new Alteration("VACUUM FULL $table, $leaf", Effect.NONE),
            new Alteration("BEGIN; ALTER TABLE $table DROP v; UPDATE $table SET k = 0; ROLLBACK", Effect.NONE),
            new Alteration("ALTER TABLE $table ALTER v TYPE int USING v * 2", Effect.BARRIER),
            new Alteration("ALTER TABLE $table ALTER v TYPE numeric", Effect.BARRIER),
            new Alteration("ALTER TABLE $table ALTER v TYPE text", Effect.FAILURE),
            new Alteration("ALTER TABLE $table ALTER v TYPE int USING v::int", Effect.RECOVERY),
            new Alteration("ALTER TABLE $table RENAME v TO w", Effect.FAILURE),
            new Alteration("ALTER TABLE $table RENAME extra TO v", Effect.RECOVERY),
            new Alteration(
                    "ALTER TABLE $table RENAME v TO x; ALTER TABLE $table RENAME w TO v; ALTER TABLE $table RENAME x TO w",
                    Effect.BARRIER),
            new Alteration("ALTER TABLE $table DROP v", Effect.FAILURE),
            new Alteration("ALTER TABLE $table ADD v int DEFAULT 3", Effect.RECOVERY),
            new Alteration("ALTER TABLE $table RENAME TO $table_away", Effect.FAILURE, "_away"),
            new Alteration("ALTER TABLE $table_away RENAME TO $table", Effect.RECOVERY),
            new Alteration("ALTER TABLE $table DROP CONSTRAINT $table_pkey", Effect.BARRIER),
            new Alteration("TRUNCATE $leaf", Effect.BARRIER),
            new Alteration("DROP TABLE $table CASCADE; $create", Effect.BARRIER));

    Alteration(String statements, Effect effect) {
        this(statements, effect, "");
    }

    /** The step, and then writes in the same session. */
    void run(Application application, Shape shape, String table, int round) {
        application.run(
                statements
                        .replace("$table", table)
                        .replace("$leaf", shape.leaf(table))
                        .replace("$create", shape.create(table)),
                Shape.writes(table + suffix, shape == Shape.PLAIN ? table + suffix : shape.leaf(table), round));
    }
}
