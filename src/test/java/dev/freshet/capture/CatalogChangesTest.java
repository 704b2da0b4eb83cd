package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.log.ChangeLog;
import dev.freshet.rig.Api;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which differences between two readings of a table's catalog are barriers. */
class CatalogChangesTest {
    private static final CaptureLog LOG = new CaptureLog(new ChangeLog(7), 1);

    /** A table with the key id, an enum column, and one partition. */
    private static final String TABLE = """
            {oid: 1, inTree: true, strategy: 'r', rowSecurity: false, key: [1], log: {oid: 9, toast: 10, flag: 11, overflowed: false},
             columns: [
               {number: 1, name: 'id', stamp: 'id-a', definition: 'id-d', type: 'int', typeNames: '', money: false, typeParts: []},
               {number: 2, name: 'v', stamp: 'v-a', definition: 'v-d', type: 'level', typeNames: '', money: false, typeParts: ['low 1']}],
             members: [
               {oid: 1, name: {schema: 's', table: 't'}, top: 0, attachment: '', notNull: [], expressions: 0, file: 0, indexes: 0, triggers: {freshet_7_rows_1: 'A log_7_1 root'}},
               {oid: 2, name: {schema: 's', table: 'jan'}, top: 2, attachment: ' 50', notNull: [], expressions: 3, file: 20, indexes: 0,
                triggers: {freshet_7_rows_1: 'A log_7_1 leaf', freshet_7_truncate: 'A log_7_1 marks'}}]}""";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            oid: 9                | oid: 99               | restore
            overflowed: false     | overflowed: true      | limit
            A log_7_1 leaf        | D log_7_1 leaf        | s.jan was disabled
            A log_7_1 leaf        | A log_7_1 again       | s.jan was disabled
            A log_7_1 root        | A log_3_8 root        | s.t was disabled
            rowSecurity: false    | rowSecurity: true     | Row-level security
            file: 20              | file: 20, obstacle: 'UNLOGGED' | s.jan is unlogged
            """)
    void theLogBreaks(String old, String changed, String cause) {
        assertThat(after(old, changed).breakOfLog().orElseThrow()).contains(cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            file: 20                         | file: 21
            file: 20, indexes: 0             | file: 20, indexes: 5
            ['low 1']                        | ['high 2', 'low 1']
            stamp: 'v-a', definition: 'v-d'  | stamp: 'v-b', definition: 'with a default'
            """)
    void nothingHasHappenedToTheRows(String old, String changed) {
        CatalogChanges changes = after(old, changed);

        assertThat(changes.breakOfLog()).isEmpty();
        assertThat(changes.ofWholeTable(false)).isEmpty();
        assertThat(changes.ofColumns(false)).isEmpty();
        assertThat(changes.perhapsTruncated()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            type: 'level' | type: 'text' | false
            low 1         | low 2        | false
            number: 2     | number: 3    | false
            stamp: 'v-a'  | stamp: 'v-b' | true
            """)
    void onlyOneColumnHasChanged(String old, String changed, boolean rewritten) {
        CatalogChanges changes = after(old, changed);

        assertThat(changes.ofColumns(rewritten)).containsOnlyKeys("v");
        assertThat(changes.ofWholeTable(rewritten)).isEmpty();
    }

    @Test
    void anyRowMayHaveChangedAfterUndoneDdlOrAChangeToTheKey() {
        assertThat(after("v-a", "v-b").ofWholeTable(false)).isPresent();
        assertThat(after("key: [1]", "key: [1, 2]").ofWholeTable(false)).isPresent();
        assertThat(after("type: 'int'", "type: 'bigint'").ofWholeTable(true)).isPresent();
        assertThat(after("name: 'id', stamp: 'id-a', definition: 'id-d'", "name: 'k', stamp: 'id-b', definition: 'k-d'")
                        .ofWholeTable(false))
                .isEmpty();
    }

    @Test
    void onePartitionCanHaveItsGeneratedColumnsComputedAnew() {
        assertThat(after("expressions: 3, file: 20", "expressions: 4, file: 21").regenerated())
                .hasSize(1);
        assertThat(after("file: 20", "file: 21").regenerated()).isEmpty();
    }

    @Test
    void aPartitionThatIsAttachedAgainHasGoneAndCome() {
        CatalogChanges changes = after("' 50'", "' 60'");

        assertThat(changes.gone()).extracting(CapturedTable.Member::oid).containsExactly(2L);
        assertThat(changes.came()).extracting(CapturedTable.Member::oid).containsExactly(2L);
    }

    @Test
    void aNewFileMayBeATruncateWhereTheTriggerWasNotSureToFire() {
        CatalogChanges changes = new CatalogChanges(
                LOG,
                true,
                read(TABLE),
                read(TABLE.replace("file: 20", "file: 21").replace("marks", "again")));

        assertThat(changes.perhapsTruncated()).hasSize(1);
        assertThat(changes.breakOfLog()).isEmpty();
    }

    private static CatalogChanges after(String old, String changed) {
        assertThat(TABLE).containsOnlyOnce(old);
        return new CatalogChanges(LOG, true, read(TABLE), read(TABLE.replace(old, changed)));
    }

    private static CapturedTable read(String loose) {
        return Api.JSON.readValue(loose, CapturedTable.class);
    }
}
