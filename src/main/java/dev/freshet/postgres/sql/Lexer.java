package dev.freshet.postgres.sql;

import dev.freshet.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Splits SQL into tokens by PostgreSQL's rules, with standard_conforming_strings on. Comments are dropped.
 *
 * <p>It runs on a user's text before the server sees it, so that a second statement or a parenthesis that closes the
 * service's own is refused unrun.
 */
public final class Lexer {
    public enum Kind {
        /** A keyword or an unquoted name. */
        WORD,
        QUOTED_NAME,
        LITERAL,
        OPERATOR,
        PUNCTUATION
    }

    /** A token, and the offset just past it. */
    public record Token(Kind kind, String text, int end) {
        public int start() {
            return end - text.length();
        }

        public boolean isName() {
            return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
        }

        /** The name that a word or a quoted name stands for. PostgreSQL folds only the letters A to Z. */
        public String name() {
            return kind == Kind.QUOTED_NAME
                    ? Sql.unquoted(text)
                    : CAPITAL.matcher(text).replaceAll(letter -> letter.group().toLowerCase(Locale.ROOT));
        }

        /** The text of a string in single or dollar quotes. Empty for any other token. */
        public Optional<String> string() {
            int quote = text.startsWith("$") ? text.indexOf('$', 1) + 1 : 1;
            return Optional.of(text)
                    .filter(any -> kind == Kind.LITERAL && (text.startsWith("'") || text.startsWith("$")))
                    .map(quoted -> quoted.substring(quote, quoted.length() - quote))
                    .map(inner -> quote == 1 ? inner.replace("''", "'") : inner);
        }

        /** In capitals or not. */
        public boolean is(String word) {
            return text.equalsIgnoreCase(word);
        }
    }

    private static final String OPERATOR_CHARACTERS = "+-*/<>=~!@#%^&|`?";
    private static final Pattern CAPITAL = Pattern.compile("[A-Z]");
    private static final Pattern NUMBER = Pattern.compile("(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?");
    private static final Pattern DOLLAR_TAG =
            Pattern.compile("\\$([A-Za-z_\\x80-\\x{10FFFF}][\\w\\x80-\\x{10FFFF}]*)?\\$");
    /** Two strings that only blanks and comments with a line end part are one; the second inherits the escapes. */
    private static final Pattern CONTINUATION =
            Pattern.compile("(?:[ \\t\\f]|--[^\\n\\r]*+)*+[\\n\\r](?:\\s|--[^\\n\\r]*+)*+'");

    private final String text;
    private final List<Token> tokens = new ArrayList<>();
    private int at;
    private int start;

    private Lexer(String text) {
        this.text = text;
    }

    public static List<Token> tokens(String text) {
        Lexer lexer = new Lexer(text);
        while (lexer.at < text.length()) {
            lexer.next();
        }
        return lexer.tokens;
    }

    /**
     * The text with a plain blank for each that PostgreSQL would take for a letter: a byte order mark, a no-break space and the like.
     * Strings and quoted names stay as they are, and so does every offset.
     */
    public static String withPlainBlanks(String text) {
        StringBuilder plain = new StringBuilder(text);
        IntStream.range(0, text.length())
                .filter(at -> isOddBlank(text.charAt(at)))
                .forEach(at -> plain.setCharAt(at, ' '));
        tokens(text).forEach(token -> plain.replace(token.start(), token.end(), token.text()));
        return plain.toString();
    }

    /** For a prepared statement with no parameters. The driver takes a question mark in an operator for a placeholder, unless it is doubled. */
    public static String withoutPlaceholders(String sql) {
        StringBuilder escaped = new StringBuilder(sql);
        List<Token> tokens = sql.contains("?") ? tokens(sql) : List.of();
        for (int at = tokens.size() - 1; at >= 0; at--) {
            Token token = tokens.get(at);
            if (token.kind() == Kind.OPERATOR) {
                escaped.replace(token.start(), token.end(), token.text().replace("?", "??"));
            }
        }
        return escaped.toString();
    }

    /** Whether the text stays inside the parentheses that are put around it. It has no comment either, which could swallow one. */
    public static boolean isEnclosable(String text) {
        int depth = 0;
        int end = 0;
        for (Token token : tokens(text)) {
            depth += token.text().equals("(") ? 1 : token.text().equals(")") ? -1 : 0;
            if (depth < 0
                    || token.text().equals(";")
                    || !text.substring(end, token.start()).isBlank()) {
                return false;
            }
            end = token.end();
        }
        return depth == 0 && text.substring(end).isBlank();
    }

    private static boolean isOddBlank(int character) {
        return character > 127 && (Character.isSpaceChar(character) || "\u200B\u2060\uFEFF".indexOf(character) >= 0);
    }

    private void next() {
        start = at;
        char first = text.charAt(at);
        if (first == '\0') {
            throw invalid("a NUL character");
        } else if (first <= ' ' || isOddBlank(first)) {
            at++;
        } else if (text.startsWith("--", at)) {
            skipWhile(character -> character != '\n' && character != '\r');
        } else if (text.startsWith("/*", at)) {
            skipComment();
        } else {
            Kind kind = token(first);
            tokens.add(new Token(kind, text.substring(start, at), at));
        }
    }

    private Kind token(char first) {
        if (first == '\'' || first == '"') {
            skipQuoted(first, false);
            return first == '"' ? Kind.QUOTED_NAME : Kind.LITERAL;
        }
        if ("eEbBxX".indexOf(first) >= 0 && text.startsWith("'", at + 1)) {
            at++;
            skipQuoted('\'', first == 'e' || first == 'E');
            return Kind.LITERAL;
        }
        if (Character.isLetter(first) || first == '_' || first > 127) {
            skipWhile(next ->
                    Character.isLetterOrDigit(next) || next == '_' || next == '$' || (next > 127 && !isOddBlank(next)));
            return Kind.WORD;
        }
        if (skip(NUMBER) || skipDollarQuoted()) {
            return Kind.LITERAL;
        }
        if (OPERATOR_CHARACTERS.indexOf(first) >= 0) {
            skipWhile(next ->
                    OPERATOR_CHARACTERS.indexOf(next) >= 0 && !text.startsWith("--", at) && !text.startsWith("/*", at));
            return Kind.OPERATOR;
        }
        at += text.startsWith("::", at) ? 2 : 1;
        return Kind.PUNCTUATION;
    }

    private void skipQuoted(char quote, boolean escapes) {
        at++;
        while (at < text.length()) {
            char character = text.charAt(at++);
            if (escapes && character == '\\') {
                at++;
            } else if (character == quote && at < text.length() && text.charAt(at) == quote) {
                at++;
            } else if (character == quote) {
                if (quote == '\''
                        && escapes
                        && CONTINUATION.matcher(text).region(at, text.length()).lookingAt()) {
                    // The driver, which splits statements, and the server disagree on where such a string ends.
                    throw invalid("an E'...' string that continues on the next line; join the parts with ||");
                }
                return;
            }
        }
        throw invalid("a quote that is not closed");
    }

    private boolean skipDollarQuoted() {
        if (!skip(DOLLAR_TAG)) {
            return false;
        }
        String tag = text.substring(start, at);
        int end = text.indexOf(tag, at);
        if (end < 0) {
            throw invalid("a dollar quote that is not closed");
        }
        at = end + tag.length();
        return true;
    }

    private void skipComment() {
        int depth = 0;
        do {
            if (at >= text.length()) {
                throw invalid("a comment that is not closed");
            }
            int step = text.startsWith("/*", at) ? 1 : text.startsWith("*/", at) ? -1 : 0;
            depth += step;
            at += step == 0 ? 1 : 2;
        } while (depth > 0);
    }

    private boolean skip(Pattern pattern) {
        Matcher found = pattern.matcher(text).region(at, text.length());
        if (!found.lookingAt()) {
            return false;
        }
        at = found.end();
        return true;
    }

    private void skipWhile(IntPredicate accepted) {
        while (at < text.length() && accepted.test(text.charAt(at))) {
            at++;
        }
    }

    private QueryFault invalid(String found) {
        return QueryFault.at(start, ErrorCode.INVALID_QUERY, "The query holds " + found);
    }
}
