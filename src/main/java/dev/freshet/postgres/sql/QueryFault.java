package dev.freshet.postgres.sql;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** What is wrong with a user's query, and where. Whoever finds it may know the offset, or only the word at fault. */
public final class QueryFault extends FreshetException {

    /** Both count from 1, and the column counts characters. */
    public record Place(int line, int column) {}

    private final transient ToIntFunction<String> offset;
    private final transient @Nullable Place place;

    private QueryFault(ErrorCode code, String message, ToIntFunction<String> offset, @Nullable Place place) {
        super(code, message);
        this.offset = offset;
        this.place = place;
    }

    public static QueryFault at(int offset, ErrorCode code, String cause) {
        return new QueryFault(code, cause + ".", query -> offset, null);
    }

    /** At the query's last word. */
    public static QueryFault atEnd(String cause) {
        ToIntFunction<String> last = query -> Lexer.tokens(query).stream()
                .filter(token -> !token.is(";"))
                .mapToInt(Lexer.Token::start)
                .max()
                .orElse(0);
        return new QueryFault(ErrorCode.INVALID_QUERY, cause + ".", last, null);
    }

    /** At the first of these words that the query has, or else at its start. */
    public static QueryFault about(ErrorCode code, String cause, String... words) {
        return new QueryFault(code, cause + ".", query -> find(query, List.of(words)), null);
    }

    public static QueryFault invalid(String cause, String... words) {
        return about(ErrorCode.INVALID_QUERY, cause, words);
    }

    /** At the last item of the select list that has this name, or that is a {@code *} and so may have it. */
    public static QueryFault aboutOutput(String cause, String column) {
        return new QueryFault(ErrorCode.INVALID_QUERY, cause + ".", query -> findOutput(query, column), null);
    }

    /** The same, with its line and column in this text. */
    public QueryFault in(String query) {
        String before = query.substring(0, Math.min(offset.applyAsInt(query), query.length()));
        String[] lines = before.replaceFirst("^\uFEFF", "").split("\r\n|\r|\n", -1);
        Place found = new Place(
                lines.length, 1 + (int) lines[lines.length - 1].codePoints().count());
        return new QueryFault(
                code(), "Line %d, column %d: %s".formatted(found.line(), found.column(), getMessage()), offset, found);
    }

    /** At the same place, with a better cause. */
    public QueryFault saying(String cause) {
        return new QueryFault(code(), cause.replaceFirst("\\.?\\z", "."), offset, null);
    }

    /** For a fault that was found in an edited text. */
    public QueryFault before(QualifiedNames edited) {
        return new QueryFault(
                code(), getMessage(), query -> edited.originalOffset(offset.applyAsInt(edited.text())), null);
    }

    public @Nullable Place place() {
        return place;
    }

    private static int findOutput(String query, String column) {
        int found = find(query, List.of(column, "*"));
        int depth = 0;
        String before = "";
        for (Lexer.Token token : Lexer.tokens(query)) {
            depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
            boolean star = token.is("*") && before.matches("(?i)SELECT|DISTINCT|[,.]");
            if (depth == 0 && token.is("FROM")) {
                break;
            } else if (depth == 0 && (star || (token.isName() && token.name().equals(column)))) {
                found = token.start();
            }
            before = token.text();
        }
        return found;
    }

    private static int find(String query, List<String> words) {
        List<Lexer.Token> tokens = Lexer.tokens(query);
        return words.stream()
                .flatMap(word -> tokens.stream()
                        .filter(token -> token.is(word) || token.text().equals(Sql.name(word))))
                .findFirst()
                .or(() -> tokens.stream().findFirst())
                .map(Lexer.Token::start)
                .orElse(0);
    }
}
