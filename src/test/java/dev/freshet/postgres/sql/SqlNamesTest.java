package dev.freshet.postgres.sql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Names as they are found in SQL by its text alone. */
class SqlNamesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT a, b FROM s.t x, u JOIN "V" ON a = b WHERE c IN (1, 2)             | s.t u V
            SELECT extract(year FROM d), a IS DISTINCT FROM b FROM t ORDER BY a, b   | t
            SELECT 1 FROM ((s.a JOIN s.b ON true) LEFT JOIN LATERAL f(x) ON true)    | s.a s.b
            SELECT (SELECT 1 FROM ONLY inner_one), 'FROM text' FROM (TABLE other) o  | inner_one other
            BEGIN SELECT n INTO v FROM t; FOR r IN SELECT * FROM u LOOP x := 1; END LOOP; END | t u
            BEGIN v := rate FROM r; RETURN extract(day FROM d) * n FROM u; END       | r u
            SELECT t.from, substring(a FROM 2) FROM ROWS FROM (f(1)) r, t -- FROM u  | t
            """)
    void tablesAreFoundWhereAQueryReadsThem(String sql, String tables) {
        assertThat(TableReferences.in(sql).stream().map(found -> found.sql().replace("\"", "")))
                .containsExactly(tables.split(" ", -1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT shop.f(1) FROM Shop.t, other.t           | SELECT "a""b".f(1) FROM "a""b".t, other.t
            SELECT 'shop.t', x.shop.t /* shop.t */          | SELECT 'shop.t', x.shop.t /* shop.t */
            SELECT 1 OPERATOR(shop.+) 2                     | SELECT 1 OPERATOR("a""b".+) 2
            SELECT to_tsvector('shop.words'::regconfig, a)  | SELECT to_tsvector('"a""b".words'::regconfig, a)
            SELECT crosstab('SELECT ''x'' FROM shop.t')     | SELECT crosstab('SELECT ''x'' FROM "a""b".t')
            """)
    void onlyNamesGetAnotherSchema(String sql, String moved) {
        assertThat(QualifiedNames.moved(sql, name -> name.schema().equals("shop") ? "a\"b" : null)
                        .text())
                .isEqualTo(moved);
    }

    @Test
    void aFaultIsPlacedInTheTextThatTheUserWrote() {
        QualifiedNames moved = QualifiedNames.moved("SELECT s.f(1), wrong FROM s.t", name -> "longer");

        assertThat(moved.originalOffset(moved.text().indexOf("wrong"))).isEqualTo("SELECT s.f(1), ".length());
    }
}
