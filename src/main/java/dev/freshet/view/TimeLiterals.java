package dev.freshet.view;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.AmbiguousDates;
import dev.freshet.postgres.Lexer;
import dev.freshet.postgres.QueryFault;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Strings in a query that stand for a time, and do not always stand for the same one. */
final class TimeLiterals {
    private static final Pattern CLOCK = Pattern.compile("(?i)\\b(now|today|tomorrow|yesterday)\\b");

    /** A cast through text to date, time, timetz, timestamp or timestamptz. */
    private static final Pattern CAST_THROUGH_TEXT =
            Pattern.compile(":resulttype (1082|1083|1266|1114|1184) :resultcollid 0 :coerceformat");

    private TimeLiterals() {}

    /** PostgreSQL reads a date's literal once, when it parses the query. Such a literal is then missing from the printed text. */
    static void refuseMisread(String written, String printed) {
        List<String> kept =
                new ArrayList<>(strings(printed).map(TimeLiterals::content).toList());
        strings(written).filter(literal -> !kept.remove(content(literal))).forEach(literal -> {
            String content = content(literal);
            if (content.matches("(?is)[\\[({\"\\s]*(now|today|tomorrow|yesterday)\\b[^\\\\']*")) {
                throw QueryFault.at(
                        literal.start(),
                        ErrorCode.INVALID_QUERY,
                        literal.text()
                                + " would stay the time at which the view was defined. Write now() or current_date, and give the view a schedule");
            }
            AmbiguousDates.find(content).filter(date -> !printed.contains(date)).ifPresent(date -> {
                throw QueryFault.at(
                        literal.start(), ErrorCode.INVALID_QUERY, "In the query, " + AmbiguousDates.cause(date));
            });
        });
    }

    /** A string such as {@code 'now'} within a cast to a time, which reads the clock each time that it runs. */
    static Optional<String> clock(List<Lexer.Token> printed, String tree) {
        Deque<Integer> open = new ArrayDeque<>();
        for (int at = 0;
                at + 2 < printed.size()
                        && (at > 0 || CAST_THROUGH_TEXT.matcher(tree).find());
                at++) {
            if (printed.get(at).is("(")) {
                open.push(at);
            } else if (printed.get(at).is(")")) {
                List<Lexer.Token> operand = printed.subList(open.pop(), at);
                if (printed.get(at + 1).is("::") && printed.get(at + 2).text().matches("date|time|timestamp")) {
                    Optional<String> word = operand.stream()
                            .filter(token -> token.kind() == Lexer.Kind.LITERAL
                                    && CLOCK.matcher(token.text()).find())
                            .map(Lexer.Token::text)
                            .findFirst();
                    if (word.isPresent()) {
                        return word;
                    }
                }
            }
        }
        return Optional.empty();
    }

    private static Stream<Lexer.Token> strings(String query) {
        return Lexer.tokens(query).stream()
                .filter(token ->
                        token.kind() == Lexer.Kind.LITERAL && token.text().matches("(?s)[eE]?['$].*"));
    }

    private static String content(Lexer.Token string) {
        return string.text().replaceAll("^([eE]?'|\\$\\w*\\$)|('|\\$\\w*\\$)$", "");
    }
}
