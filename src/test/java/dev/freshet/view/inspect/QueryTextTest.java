package dev.freshet.view.inspect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.postgres.sql.QueryFault;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Queries as people paste them. */
class QueryTextTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "\uFEFFSELECT a FROM t;",
                "SELECT\u00A0a\u202FFROM\u200Bt",
                "-- Totals\r\nCREATE MATERIALIZED VIEW IF NOT EXISTS s.\"As\" WITH (fillfactor = 70) AS\r\nSELECT a FROM t\r\nWITH NO DATA;\r\n",
                "create or replace view x as SELECT a FROM t",
                "create materialized view x as SELECT a FROM t with data"
            })
    void areTheSameAsTheCleanOne(String pasted) {
        QueryText query = QueryText.of(pasted);
        assertThat(query.select().strip()).isEqualTo("SELECT a FROM t");
        assertThat(query.select().indexOf("SELECT")).isEqualTo(pasted.indexOf("SELECT"));
        assertThat(query.aliases()).isEmpty();
    }

    @Test
    void stringsAndColumnListsAreKept() {
        assertThat(QueryText.of("CREATE VIEW x (p, \"q\") AS SELECT '\u00A0', 2 \"\u00A0\"")
                        .selecting("*"))
                .contains("SELECT '\u00A0', 2 \"\u00A0\"")
                .endsWith(") q ( p , \"q\" )");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT 1~FROM t WHERE s = \u2018paid\u2019 | Line 2, column 18: The query holds the typographic quote
            SELECT~  '\uD83D\uDE00', 'open         | Line 2, column 8: The query holds a quote that is not closed
            SELECT (1~                   | Line 1, column 8: The query opens a parenthesis
            SELECT 1;~SELECT 2           | Line 1, column 9: A view's query must be one statement
            CREATE TABLE x AS SELECT 1   | Line 1, column 1: A view's query must be a SELECT
            CREATE VIEW x AS~DELETE      | Line 2, column 1: A view's query must be a SELECT
            """)
    void aFaultHasItsLineAndColumn(String query, String message) {
        String text = query.replace("~", "\r\n");
        assertThatThrownBy(() -> QueryText.of(text))
                .isInstanceOfSatisfying(
                        QueryFault.class, fault -> assertThat(fault.in(text)).hasMessageStartingWith(message));
    }
}
