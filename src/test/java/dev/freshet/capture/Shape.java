package dev.freshet.capture;

/** The kinds of table whose triggers differ. Each has the columns id, k, v and spare. */
enum Shape {
    PLAIN("CREATE TABLE %1$s (id int PRIMARY KEY, k int, v int, spare text)"),
    PARTITIONED("""
            CREATE TABLE %1$s (id int PRIMARY KEY, k int, v int, spare text) PARTITION BY RANGE (id);
            CREATE TABLE %1$s_low PARTITION OF %1$s FOR VALUES FROM (MINVALUE) TO (0);
            CREATE TABLE %1$s_high PARTITION OF %1$s FOR VALUES FROM (0) TO (MAXVALUE)"""),
    INHERITED("""
            CREATE TABLE %1$s (id int PRIMARY KEY, k int, v int, spare text);
            CREATE TABLE %1$s_low () INHERITS (%1$s)""");

    private final String definition;

    Shape(String definition) {
        this.definition = definition;
    }

    String create(String table) {
        return definition.formatted(table);
    }

    /** A table that holds rows of this one and takes those with a negative id. */
    String leaf(String table) {
        return this == PLAIN ? table : table + "_low";
    }

    static String totals(String table) {
        return "SELECT k, count(*) AS n, sum(v)::bigint AS total FROM " + table + " GROUP BY k";
    }

    /** Inserts, updates and deletes through a table and through its leaf, whatever has become of v and spare. Each round adds rows. */
    static String writes(String table, String leaf, int round) {
        return """
                INSERT INTO %1$s SELECT r.* FROM generate_series(1, 3) n, jsonb_populate_record(NULL::%1$s, jsonb_build_object('id', %3$d0 + n, 'k', n, 'v', %3$d + n)) r;
                INSERT INTO %2$s SELECT r.* FROM generate_series(1, 3) n, jsonb_populate_record(NULL::%2$s, jsonb_build_object('id', -%3$d0 - n, 'k', n, 'v', %3$d * n)) r;
                UPDATE %1$s SET k = (k + 1) %% 4 WHERE id %% 3 = 0;
                UPDATE %2$s SET k = (k + 2) %% 4 WHERE id %% 5 = -1;
                DELETE FROM %1$s WHERE id = %3$d1;
                DELETE FROM %2$s WHERE id = -%3$d2""".formatted(table, leaf, round);
    }
}
