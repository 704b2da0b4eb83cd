package dev.freshet.format.mysql;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** The tokens of one MySQL statement, or of part of one, and a place among them. */
@RequiredArgsConstructor
final class MysqlTokens {
    enum Kind {
        WORD,
        NAME,
        STRING,
        NUMBER,
        BITS,
        HEX,
        MARK
    }

    record Token(Kind kind, String text) {}

    /** The statement is not one that the parser knows. */
    static final class NotUnderstood extends RuntimeException {

        NotUnderstood() {
            super(null, null, false, false);
        }
    }

    private final List<Token> tokens;
    private int at;

    static MysqlTokens of(String sql) {
        return new MysqlTokens(new MysqlLexer(sql).tokens());
    }

    boolean atEnd() {
        return at == tokens.size();
    }

    /** Whether these keywords or marks come next. Each may give alternatives, parted by a bar. */
    boolean sees(String... words) {
        return IntStream.range(0, words.length).allMatch(word -> {
            Token token = at + word < tokens.size() ? tokens.get(at + word) : null;
            return token != null
                    && (token.kind() == Kind.WORD || token.kind() == Kind.MARK)
                    && Stream.of(words[word].split("\\|", -1)).anyMatch(token.text()::equalsIgnoreCase);
        });
    }

    boolean seesString() {
        return !atEnd() && tokens.get(at).kind() == Kind.STRING;
    }

    /** Whether they come anywhere in the rest. */
    boolean holds(String... words) {
        return IntStream.range(at, tokens.size())
                .anyMatch(from -> new MysqlTokens(tokens.subList(from, tokens.size())).sees(words));
    }

    /** Whether the rest has this table's name with its database. */
    boolean holdsName(String database, String table) {
        return IntStream.range(at, tokens.size() - 2)
                .anyMatch(from -> tokens.get(from).text().equalsIgnoreCase(database)
                        && tokens.get(from + 1).equals(new Token(Kind.MARK, "."))
                        && tokens.get(from + 2).text().equalsIgnoreCase(table));
    }

    /** The same tokens, to be read a second time. */
    MysqlTokens rest() {
        return new MysqlTokens(tokens.subList(at, tokens.size()));
    }

    boolean takes(String... words) {
        boolean seen = sees(words);
        at += seen ? words.length : 0;
        return seen;
    }

    void expect(String... words) {
        if (!takes(words)) {
            throw new NotUnderstood();
        }
    }

    void expectEnd() {
        if (!atEnd()) {
            throw new NotUnderstood();
        }
    }

    Token next() {
        if (atEnd()) {
            throw new NotUnderstood();
        }
        return tokens.get(at++);
    }

    String name() {
        Token token = next();
        if (token.kind() == Kind.MARK || token.text().isEmpty()) {
            throw new NotUnderstood();
        }
        return token.text();
    }

    /** What is between the parentheses that come next. */
    MysqlTokens parenthesised() {
        expect("(");
        int start = at;
        for (int depth = 1; depth > 0; next()) {
            depth += sees("(") ? 1 : sees(")") ? -1 : 0;
        }
        return new MysqlTokens(tokens.subList(start, at - 1));
    }

    /** Passes one token, or one pair of parentheses. */
    void skip() {
        if (sees("(")) {
            parenthesised();
        } else {
            next();
        }
    }

    /** Takes everything up to these words, outside parentheses, or to the end. */
    MysqlTokens upTo(String... words) {
        int start = at;
        while (!atEnd() && !sees(words)) {
            skip();
        }
        return new MysqlTokens(tokens.subList(start, at));
    }

    /** Takes the rest, in pieces. */
    List<MysqlTokens> split(String separator) {
        List<MysqlTokens> pieces = new ArrayList<>();
        do {
            pieces.add(upTo(separator));
        } while (takes(separator));
        return pieces.stream().filter(piece -> !piece.atEnd()).toList();
    }

    /** Takes names parted by commas. */
    List<String> names() {
        List<String> names = new ArrayList<>();
        do {
            names.add(name());
        } while (takes(","));
        return names;
    }
}
