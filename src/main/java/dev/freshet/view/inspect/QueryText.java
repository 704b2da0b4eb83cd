package dev.freshet.view.inspect;

import static java.util.stream.Collectors.joining;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.QueryFault;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A user's query, checked before the server sees it: one statement, within limits, that cannot close a parenthesis around it. It is
 * taken as people paste it, also with {@code CREATE MATERIALIZED VIEW name AS} in front.
 *
 * @param select the user's text with blanks for what comes before the SELECT, so that offsets are the same in both
 * @param aliases the list of columns that followed the view's name, or nothing
 */
record QueryText(String select, String aliases) {
    static final int MAX_LENGTH = 200_000;
    static final int MAX_DEPTH = 100;

    private static final Pattern CREATE = Pattern.compile("CREATE (OR REPLACE )?(MATERIALIZED )?VIEW .*");
    private static final Pattern TYPOGRAPHIC_QUOTE = Pattern.compile("[\u2018\u2019\u201A\u201C\u201D\u201E]");

    static QueryText of(String pasted) {
        if (pasted.length() > MAX_LENGTH) {
            throw QueryFault.at(
                    MAX_LENGTH, ErrorCode.LIMIT_EXCEEDED, "The query is longer than " + MAX_LENGTH + " characters");
        }
        String text = Lexer.withPlainBlanks(pasted);
        List<Lexer.Token> tokens = Lexer.tokens(text);
        while (!tokens.isEmpty() && tokens.get(tokens.size() - 1).is(";")) {
            tokens = tokens.subList(0, tokens.size() - 1);
        }
        checkTokens(tokens);
        String aliases = "";
        int as = IntStream.range(0, tokens.size())
                .filter(is(tokens, "AS"))
                .findFirst()
                .orElse(-1);
        if (as > 0 && CREATE.matcher(words(tokens.subList(0, Math.min(as, 6)))).matches()) {
            aliases = aliases(tokens.subList(0, as));
            String last = words(tokens.subList(tokens.size() - 3, tokens.size()));
            tokens = tokens.subList(
                    as + 1,
                    Math.max(
                            as + 1,
                            tokens.size() - (last.equals("WITH NO DATA") ? 3 : last.endsWith(" WITH DATA") ? 2 : 0)));
        }
        if (tokens.isEmpty() || !words(tokens.subList(0, 1)).matches("SELECT|WITH|VALUES|TABLE|\\(")) {
            throw invalid(tokens.isEmpty() ? text.length() : tokens.get(0).start(), "A view's query must be a SELECT");
        }
        int start = tokens.get(0).start();
        return new QueryText(
                " ".repeat(start)
                        + text.substring(start, tokens.get(tokens.size() - 1).end()),
                aliases);
    }

    /** The beginning of {@link #selecting}. */
    static String before(String outputs) {
        return "SELECT " + outputs + " FROM (\n";
    }

    /** As a subquery, it is printed back with every column qualified. */
    String selecting(String outputs) {
        return before(outputs) + select + "\n) q" + aliases;
    }

    private static void checkTokens(List<Lexer.Token> tokens) {
        Deque<Lexer.Token> open = new ArrayDeque<>();
        for (Lexer.Token token : tokens) {
            Matcher quote = TYPOGRAPHIC_QUOTE.matcher(token.text());
            if (token.kind() == Lexer.Kind.WORD && quote.find()) {
                throw invalid(
                        token.start() + quote.start(),
                        "The query holds the typographic quote " + quote.group()
                                + ". Write ' around a string, and \" around a name");
            } else if (token.is(";")) {
                throw invalid(token.start(), "A view's query must be one statement");
            } else if (token.is(")") && open.poll() == null) {
                throw invalid(token.start(), "The query closes a parenthesis that it has not opened");
            } else if (token.is("(")) {
                open.push(token);
            }
            if (open.size() > MAX_DEPTH) {
                throw QueryFault.at(
                        token.start(),
                        ErrorCode.LIMIT_EXCEEDED,
                        "The query nests deeper than " + MAX_DEPTH + " parentheses");
            }
        }
        if (!open.isEmpty()) {
            throw invalid(open.element().start(), "The query opens a parenthesis that it does not close");
        }
    }

    /** Parentheses after WITH hold options of the storage, which are the service's to choose. */
    private static String aliases(List<Lexer.Token> head) {
        int open = IntStream.range(0, head.size())
                .filter(is(head, "("))
                .findFirst()
                .orElse(-1);
        int close = IntStream.range(0, head.size())
                .filter(is(head, ")"))
                .findFirst()
                .orElse(-1);
        List<Lexer.Token> list = open < 0 || head.get(open - 1).is("WITH")
                ? List.of()
                : head.subList(open, Math.max(open + 1, close + 1));
        if (open >= 0
                && head.stream().filter(token -> token.is("(")).count()
                        != head.stream().filter(token -> token.is(")")).count()) {
            throw invalid(head.get(open).start(), "A view's query must be a SELECT");
        }
        return list.stream().map(token -> " " + token.text()).collect(joining());
    }

    private static IntPredicate is(List<Lexer.Token> tokens, String word) {
        return at -> tokens.get(at).is(word);
    }

    private static String words(List<Lexer.Token> tokens) {
        return tokens.stream()
                .map(token -> token.text().toUpperCase(Locale.ROOT))
                .collect(joining(" "));
    }

    private static QueryFault invalid(int offset, String cause) {
        return QueryFault.at(offset, ErrorCode.INVALID_QUERY, cause);
    }
}
