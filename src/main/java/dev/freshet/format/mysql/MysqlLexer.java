package dev.freshet.format.mysql;

import dev.freshet.format.mysql.MysqlTokens.Kind;
import dev.freshet.format.mysql.MysqlTokens.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;

/** Splits MySQL's SQL into tokens. A versioned comment, in which dumps wrap PARTITION BY, is read; any other is dropped. */
@RequiredArgsConstructor
final class MysqlLexer {
    private static final Pattern BLANK =
            Pattern.compile("\\s+|(?:--(?=\\s|$)|#)[^\\n]*|/\\*M?!\\d*|\\*/|/\\*(?s:.*?)\\*/");
    private static final Pattern BINARY =
            Pattern.compile("(?i)b'([01]*)'|0b([01]+)\\b|x'(\\p{XDigit}*)'|0x(\\p{XDigit}+)\\b");
    /** Under another character set than the statement's, only ASCII means the same. */
    private static final Pattern INTRODUCER =
            Pattern.compile("(?i)(?:_utf8\\w*|_binary|n)\\s?(?=')|_(?:latin1|ascii|gbk)\\s?(?='[\\p{ASCII}&&[^']]*+')");

    private static final Pattern NUMBER = Pattern.compile("(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?(?![\\w$])");
    private static final Pattern WORD = Pattern.compile("[\\w$\\x{80}-\\x{10FFFF}]+");

    private final String sql;
    private final List<Token> tokens = new ArrayList<>();
    private int at;

    List<Token> tokens() {
        while (at < sql.length()) {
            Optional<Matcher> binary = match(BINARY);
            if (binary.isPresent()) {
                int group = IntStream.rangeClosed(1, 4)
                        .filter(number -> binary.get().group(number) != null)
                        .findFirst()
                        .orElseThrow();
                tokens.add(new Token(
                        group <= 2 ? Kind.BITS : Kind.HEX, binary.get().group(group)));
            } else if (match(BLANK).isEmpty() && match(INTRODUCER).isEmpty()) {
                tokens.add(match(NUMBER)
                        .map(number -> new Token(Kind.NUMBER, number.group()))
                        .or(() -> match(WORD).map(word -> new Token(Kind.WORD, word.group())))
                        .orElseGet(this::quotedOrMark));
            }
        }
        return tokens;
    }

    private Token quotedOrMark() {
        char quote = sql.charAt(at++);
        if (quote != '`' && quote != '\'' && quote != '"') {
            return new Token(Kind.MARK, String.valueOf(quote));
        }
        StringBuilder text = new StringBuilder();
        while (at < sql.length()) {
            char next = sql.charAt(at++);
            if (next == '\\' && quote != '`' && at < sql.length()) {
                text.append(unescaped(sql.charAt(at++)));
            } else if (next != quote) {
                text.append(next);
            } else if (at < sql.length() && sql.charAt(at) == quote) {
                text.append(sql.charAt(at++));
            } else {
                return new Token(quote == '`' ? Kind.NAME : Kind.STRING, text.toString());
            }
        }
        throw new MysqlTokens.NotUnderstood();
    }

    private static String unescaped(char escaped) {
        int known = "0bnrtZ".indexOf(escaped);
        return known >= 0
                ? "\0\b\n\r\t\032".substring(known, known + 1)
                : (escaped == '%' || escaped == '_' ? "\\" : "") + escaped;
    }

    private Optional<Matcher> match(Pattern pattern) {
        Matcher found = pattern.matcher(sql).region(at, sql.length());
        if (!found.lookingAt()) {
            return Optional.empty();
        }
        at = found.end();
        return Optional.of(found);
    }
}
