package dev.freshet.source.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.catalog.SentNames.Name;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.connection.SourceCatalog.Member;
import dev.freshet.source.connection.SourceCatalog.Table;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** At the earlier reading, the table with the oid 1 was called public.orders. Any rename was ten transactions ago. */
class SentNamesTest {
    private static final Name ORDERS = new Name(1, new TableName("public", "orders"));
    private static final Name ARCHIVE = new Name(1, new TableName("public", "archive"));
    private static final int BEFORE_RENAME = 50;
    private static final int RENAME = 10;
    private static final int AFTER_RENAME = 5;

    @Test
    void holdsTheRenamedTableAndTheOneThatTookItsName() {
        SentNames sent = after(
                true,
                archive(BEFORE_RENAME, BEFORE_RENAME),
                table(leaf(4, "orders", RENAME)),
                table(leaf(5, "customers", RENAME)));

        assertThat(sent.doubts()).containsOnlyKeys(1L, 4L);
        assertThat(sent.names()).containsExactlyInAnyOrder(ORDERS, ARCHIVE);
        assertThat(sent.toLoad()).isEmpty();
    }

    @Test
    void holdsATableWhosePartitionTookTheName() {
        SentNames sent =
                after(true, archive(BEFORE_RENAME, BEFORE_RENAME), table(root(4, "sales"), leaf(5, "orders", RENAME)));

        assertThat(sent.doubts()).containsOnlyKeys(1L, 4L);
    }

    @Test
    void goesOnHoldingWhileOnePartitionHasTheOldName() {
        assertThat(after(true, archive(AFTER_RENAME, BEFORE_RENAME)).doubts()).containsOnlyKeys(1L);
    }

    @Test
    void takesAnAgeThatHasWrappedAroundForAnOldOne() {
        assertThat(after(true, archive(AFTER_RENAME, -7)).doubts()).containsOnlyKeys(1L);
    }

    @Test
    void loadsBothTablesIfTheCureCameBeforeAnyReadingSawTheRename() {
        SentNames sent = after(true, archive(RENAME, AFTER_RENAME), table(leaf(4, "orders", RENAME)));

        assertThat(sent.toLoad()).containsExactlyInAnyOrder(1L, 4L);
        assertThat(sent.doubts()).isEmpty();
        assertThat(sent.names()).containsExactly(ARCHIVE);
    }

    @Test
    void ignoresTheRenameWherePartitionsAreSentUnderTheirOwnNames() {
        SentNames sent = after(false, archive(BEFORE_RENAME, BEFORE_RENAME));

        assertThat(sent).isEqualTo(new SentNames(Set.of(), Map.of(), List.of()));
    }

    @Test
    void holdsATableInARenamedSchemaOnlyBeforePostgres16() {
        Table on15 = table(member(1, "old", "orders", true, BEFORE_RENAME, RENAME));
        Table on16 = table(member(1, "old", "orders", true, BEFORE_RENAME, null));

        assertThat(after(false, on15).doubts()).containsOnlyKeys(1L);
        assertThat(after(false, on16).doubts()).isEmpty();
    }

    private static SentNames after(boolean viaRoot, Table... tables) {
        return SentNames.after(
                Set.of(ORDERS),
                new SourceCatalog(
                        0,
                        "UTF8",
                        "freshet",
                        Map.of(),
                        List.of(),
                        false,
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(tables)),
                viaRoot);
    }

    /** The renamed table, with the age of the catalog row of each of its two partitions. */
    private static Table archive(int firstAge, int secondAge) {
        return table(root(1, "archive"), leaf(2, "january", firstAge), leaf(3, "february", secondAge));
    }

    private static Table table(Member... members) {
        Member own = members[0];
        String strategy = own.stores() ? null : "r";
        return new Table(
                own.oid(),
                own.schema(),
                own.name(),
                true,
                List.of(),
                List.of(),
                true,
                strategy,
                null,
                null,
                false,
                0,
                Map.of(),
                List.of(members));
    }

    private static Member root(long oid, String name) {
        return member(oid, "public", name, false, RENAME, null);
    }

    private static Member leaf(long oid, String name, int age) {
        return member(oid, "public", name, true, age, null);
    }

    private static Member member(long oid, String schema, String name, boolean stores, int age, Integer schemaAge) {
        return new Member(
                oid, schema, name, 0, 0, false, 0, false, null, false, false, List.of(), 0, false, stores, false, true,
                true, null, age, age, schemaAge, 0, 0);
    }
}
