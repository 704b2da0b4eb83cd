package dev.freshet.view;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.Lexer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Checks a user's query before the server sees it: one statement, within limits, that cannot close a parenthesis around it. */
final class QueryText {
    static final int MAX_LENGTH = 200_000;
    static final int MAX_DEPTH = 100;

    private QueryText() {}

    /** Returns it without the semicolon that may end it. */
    static String check(String query) {
        if (query.length() > MAX_LENGTH) {
            throw new FreshetException(
                    ErrorCode.LIMIT_EXCEEDED, "The query is longer than " + MAX_LENGTH + " characters.");
        }
        List<Lexer.Token> tokens = new ArrayList<>(Lexer.tokens(query));
        while (!tokens.isEmpty() && tokens.get(tokens.size() - 1).text().equals(";")) {
            tokens.remove(tokens.size() - 1);
        }
        if (tokens.isEmpty()
                || !tokens.get(0).text().toUpperCase(Locale.ROOT).matches("SELECT|WITH|VALUES|TABLE|\\(")) {
            throw invalid("A view's query must be a SELECT");
        }
        int depth = 0;
        for (Lexer.Token token : tokens) {
            if (token.text().equals(";")) {
                throw invalid("A view's query must be one statement");
            }
            depth += token.text().equals("(") ? 1 : token.text().equals(")") ? -1 : 0;
            if (depth < 0) {
                throw invalid("The query closes a parenthesis that it has not opened");
            }
            if (depth > MAX_DEPTH) {
                throw new FreshetException(
                        ErrorCode.LIMIT_EXCEEDED, "The query nests deeper than " + MAX_DEPTH + " parentheses.");
            }
        }
        return query.substring(0, tokens.get(tokens.size() - 1).end());
    }

    static FreshetException invalid(String cause) {
        return new FreshetException(ErrorCode.INVALID_QUERY, cause + ".");
    }
}
