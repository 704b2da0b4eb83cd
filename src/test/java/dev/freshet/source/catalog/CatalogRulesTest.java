package dev.freshet.source.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.postgres.sql.Lexer;
import dev.freshet.rig.Service;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.connection.Visibility;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The parts of a copy that need no server. */
class CatalogRulesTest {
    private static final long EPOCH = 1L << 32;

    @Test
    void aStreamsIdOf32BitsIsJudgedInTheSnapshotsEpoch() {
        // The ids have just wrapped: 4294967290 is old, and 7 is still to come.
        Visibility seen = Visibility.parse(
                (3 * EPOCH - 9) + ":" + (3 * EPOCH + 6) + ":" + (3 * EPOCH - 2) + "," + (3 * EPOCH + 4));
        assertThat(Stream.of(EPOCH - 6, EPOCH - 2, 3L, 4L, 6L, 7L).filter(seen::sees))
                .containsExactly(EPOCH - 6, 3L);
    }

    @Test
    void labelsAreAddedInTheirPlacesAndAnyOtherChangeRenames() {
        assertThat(EnumLabels.between(List.of("b"), List.of("a", "b", "c'"), List.of("b", "c'", "a")))
                .isEqualTo(new EnumLabels(List.of("ADD VALUE 'c'''", "ADD VALUE 'a' BEFORE 'b'"), false));
        assertThat(EnumLabels.between(List.of("a", "b"), List.of("b", "a"), List.of("b", "a"))
                        .renames())
                .isTrue();
        assertThat(EnumLabels.between(List.of("b"), List.of("old", "b"), List.of("old", "b"))
                        .renames())
                .isTrue();
        assertThat(EnumLabels.between(List.of("a", "freshet$spare_1"), List.of("a"), List.of("a"))
                        .alterations())
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1) STORED); DROP TABLE t; --", "1), x int DEFAULT (2", "1 -- ", "1 /* ) */", "(1"})
    void anExpressionCannotLeaveItsParentheses(String expression) {
        assertThat(Lexer.isEnclosable(expression)).isFalse();
        assertThat(Lexer.isEnclosable("(a || ');--'::text)")).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mysql://me:secret@host/shop",
                "postgresql://me:secret@host/shop?sslcrl=/revoked",
                "jdbc:postgresql://me:secret@host/shop",
                "jdbc:postgresql://host:5432?password=secret"
            })
    void aUrlThatIsRefusedIsNotQuoted(String url) {
        SourceOptions options = Service.sourceOptions(
                "{format: debezium-json, topics: t, database: {password: secret, url: '" + url + "'}}");
        assertThatThrownBy(options::check).hasMessageContaining("database.url").hasMessageNotContaining("secret");
        assertThat(options.toString()).doesNotContain("secret");
    }
}
