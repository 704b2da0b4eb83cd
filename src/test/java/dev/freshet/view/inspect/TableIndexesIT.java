package dev.freshet.view.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.plan.tree.InPlace;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What a plan may rely on, for tables of several shapes. */
class TableIndexesIT {
    private final Service service = Service.shared();
    private final String schema = Servers.name("indexed");

    @AfterEach
    void dropTables() {
        service.db.execute("DROP SCHEMA IF EXISTS " + schema + " CASCADE");
    }

    @Test
    void anIndexCountsAsFarAsItHoldsPlainColumnsOfEveryRow() {
        InPlace table = read("""
                CREATE DOMAIN s.inner_code AS varchar(8);
                CREATE DOMAIN s.code AS s.inner_code;
                CREATE TYPE s.mood AS ENUM ('good');
                CREATE TABLE s.t (id int PRIMARY KEY, a int NOT NULL, b int, c int, t text, v varchar, code s.code, mood s.mood, list int[]);
                CREATE INDEX ON s.t (a);
                CREATE INDEX ON s.t (a, b DESC, c NULLS FIRST, t DESC NULLS LAST) INCLUDE (v);
                CREATE INDEX ON s.t (b, (c + 1), a);
                CREATE INDEX ON s.t (code, mood, list, v);
                CREATE INDEX ON s.t (c) WHERE a > 0;
                CREATE INDEX ON s.t USING hash (c);
                CREATE INDEX ON s.t (t text_pattern_ops);
                CREATE INDEX ON s.t (t COLLATE "C");
                CREATE INDEX ON s.t (v bpchar_ops);
                CREATE INDEX broken ON s.t (mood);
                UPDATE pg_index SET indisvalid = false WHERE indexrelid = 's.broken'::regclass""");

        assertThat(indexes(table))
                .containsExactlyInAnyOrder(
                        "id", "a, b DESC, c NULLS FIRST, t DESC NULLS LAST", "b", "code, mood, list, v");
        assertThat(table.notNull()).containsExactly("a", "id");
        assertThat(table.heirs()).isEmpty();
    }

    @Test
    void aPartitionedTableHasWhatAllOfItsPartitionsHave() {
        InPlace table = read("""
                CREATE TABLE s.t (a int NOT NULL, b int, c int) PARTITION BY LIST (a);
                CREATE TABLE s.one PARTITION OF s.t FOR VALUES IN (1);
                CREATE TABLE s.rest PARTITION OF s.t DEFAULT PARTITION BY LIST (b);
                CREATE TABLE s.two (c int, b int NOT NULL, a int NOT NULL);
                ALTER TABLE s.rest ATTACH PARTITION s.two DEFAULT;
                CREATE INDEX ON s.t (a);
                CREATE INDEX ON s.one (b, c);
                CREATE INDEX ON s.two (b, a);
                CREATE INDEX ON s.two (c)""");

        assertThat(indexes(table)).containsExactly("a", "b");
        assertThat(table.notNull()).containsExactly("a");
        assertThat(table.heirs()).isEmpty();
    }

    @Test
    void aPartitionedTableWithNoPartitionsHasItsOwnIndexes() {
        assertThat(indexes(read("CREATE TABLE s.t (a int, b int, PRIMARY KEY (b, a)) PARTITION BY LIST (a)")))
                .containsExactly("b, a");
    }

    @Test
    void anHeirWithoutAnIndexLeavesItsParentNone() {
        InPlace table = read("CREATE TABLE s.t (a int PRIMARY KEY); CREATE TABLE s.heir () INHERITS (s.t)");

        assertThat(table.indexes()).isEmpty();
        assertThat(table.heirs()).containsExactly(new TableName(schema, "heir"));
    }

    private InPlace read(String statements) {
        service.db.execute("CREATE SCHEMA %1$s; GRANT USAGE ON SCHEMA %1$s TO service; ".formatted(schema)
                + statements.replace("s.", schema + "."));
        return service.bean(TableIndexes.class).of(new TableName(schema, "t"), Set.of(), Set.of());
    }

    private static List<String> indexes(InPlace table) {
        return table.indexes().stream()
                .map(index -> Sql.list(index, InPlace.Entry::sql).replace("\"", ""))
                .toList();
    }
}
