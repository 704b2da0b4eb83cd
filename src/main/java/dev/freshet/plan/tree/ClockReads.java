package dev.freshet.plan.tree;

import static java.util.Objects.requireNonNull;

import dev.freshet.postgres.sql.Lexer;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** The ways in which a query reads the time of its transaction, as PostgreSQL prints them. Each is the task's instant in some type. */
public final class ClockReads {
    /** The one form that an operator's expressions have. */
    private static final String PLAIN = "CURRENT_TIMESTAMP";

    private static final Pattern FUNCTIONS = Pattern.compile("now|transaction_timestamp|statement_timestamp");

    /** The brackets stand for the precision. */
    private static final Map<String, String> KEYWORDS = Map.of(
            PLAIN,
            "timestamp() with time zone",
            "LOCALTIMESTAMP",
            "timestamp() without time zone",
            "CURRENT_TIME",
            "time() with time zone",
            "LOCALTIME",
            "time() without time zone",
            "CURRENT_DATE",
            "date");

    /** Not {@code age(x)} or {@code 'now'::text::date}, which read the server's clock where no text shows it. */
    public static boolean isKnown(String read) {
        return FUNCTIONS.matcher(read.replace("()", "")).matches()
                || KEYWORDS.containsKey(read.toUpperCase(Locale.ROOT));
    }

    /** For the planner. */
    public static String plain(String definition) {
        return replace(
                definition,
                type -> type.equals("timestamp with time zone")
                        ? "(" + PLAIN + ")"
                        : "((" + PLAIN + ")::" + type + ")");
    }

    /** The query as of an instant. */
    public static String at(String query, Instant instant) {
        return replace(query, type -> "CAST(" + literal(instant) + " AS " + type + ")");
    }

    public static String literal(Instant instant) {
        return "'" + instant + "'::timestamptz";
    }

    /** Outside of its subqueries. */
    public static boolean areIn(Expression expression) {
        return expression.mentions(PLAIN);
    }

    /** The SQL of an expression as of the instant that other SQL gives. */
    public static String at(Expression expression, String instant) {
        return replace(expression.sql(), type -> instant);
    }

    private static String replace(String query, UnaryOperator<String> ofType) {
        List<Lexer.Token> tokens = Lexer.tokens(query);
        StringBuilder replaced = new StringBuilder();
        int copied = 0;
        for (int at = 0; at < tokens.size(); at++) {
            String word = tokens.get(at).text();
            boolean opens = at + 2 < tokens.size() && tokens.get(at + 1).is("(");
            boolean call = FUNCTIONS.matcher(word).matches()
                    && opens
                    && tokens.get(at + 2).is(")")
                    && (at == 0 || !tokens.get(at - 1).is("."));
            if (call || KEYWORDS.containsKey(word)) {
                boolean precise = !call && opens && tokens.get(at + 2).text().matches("\\d");
                String type = KEYWORDS.getOrDefault(word, requireNonNull(KEYWORDS.get(PLAIN)));
                replaced.append(query, copied, tokens.get(at).start())
                        .append(ofType.apply(type.replace(
                                "()", precise ? "(" + tokens.get(at + 2).text() + ")" : "")));
                copied = tokens.get(at + (call ? 2 : precise ? 3 : 0)).end();
            }
        }
        return replaced.append(query, copied, query.length()).toString();
    }
}
