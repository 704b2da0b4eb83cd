package dev.freshet.view.inspect;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.AmbiguousDates;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.QueryFault;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Strings in a query that stand for a time, and do not always stand for the same one. */
final class TimeLiterals {
    private static final Pattern CLOCK = Pattern.compile("(?i)\\b(now|today|tomorrow|yesterday)\\b");

    /** A cast through text to date, time, timetz, timestamp or timestamptz. */
    private static final Pattern CAST_THROUGH_TEXT =
            Pattern.compile(":resulttype (1082|1083|1266|1114|1184) :resultcollid 0 :coerceformat");

    /** A literal such as {@code 'today'::date} is read once, when the query is parsed. */
    static void refuseFrozen(QueryText query, Predicate<QueryText> failsOnATime) {
        refuse(
                query,
                failsOnATime,
                text -> CLOCK.matcher(text).results().map(MatchResult::group).findFirst(),
                word -> "'" + word
                        + "' would stay the time at which the view was defined. Write now() or current_date");
    }

    static void refuseAmbiguous(QueryText query, Predicate<QueryText> failsOnATime) {
        refuse(query, failsOnATime, AmbiguousDates::find, date -> "In the query, " + AmbiguousDates.cause(date));
    }

    /** A string is read as a time if PostgreSQL refuses it once the doubtful part is spoilt. A label stays a label. */
    private static void refuse(
            QueryText query,
            Predicate<QueryText> failsOnATime,
            Function<String, Optional<String>> doubtful,
            UnaryOperator<String> cause) {
        String text = query.select();
        for (Lexer.Token token : Lexer.tokens(text)) {
            doubtful.apply(token.text())
                    .filter(part -> token.kind() == Lexer.Kind.LITERAL)
                    .ifPresent(part -> {
                        String spoilt = text.substring(0, token.start())
                                + token.text().replace(part, "nonsense")
                                + text.substring(token.end());
                        if (failsOnATime.test(new QueryText(spoilt, query.aliases()))) {
                            throw QueryFault.at(token.start(), ErrorCode.INVALID_QUERY, cause.apply(part));
                        }
                    });
        }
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
}
