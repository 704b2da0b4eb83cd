package dev.freshet.format.mysql;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.ColumnDefinition;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A column as MySQL's DDL defines it.
 *
 * @param filler what older rows get if the column is added; null for NULL
 * @param computed whether they get a value each of their own
 * @param virtual whether it is generated and not stored
 * @param ignoresCase whether it is text under a collation that takes 'us' and 'US' for equal
 */
record MysqlColumn(
        String name,
        MysqlType type,
        MysqlTokens.@Nullable Token filler,
        boolean primary,
        boolean computed,
        boolean generated,
        boolean virtual,
        boolean ignoresCase) {

    /** By the COLLATE among a table's or a column's options. */
    static boolean ignoresCase(MysqlTokens options, boolean otherwise) {
        boolean binary = options.holds("BINARY");
        options.upTo("COLLATE");
        if (!options.takes("COLLATE")) {
            return otherwise && !binary;
        }
        options.takes("=");
        return options.name().toLowerCase(Locale.ROOT).endsWith("_ci");
    }

    static MysqlColumn read(MysqlTokens tokens, boolean tableIgnoresCase) {
        String name = tokens.name();
        MysqlType type = MysqlType.read(tokens).withDefaults();
        boolean ignoresCase = ignoresCase(tokens.rest(), tableIgnoresCase);
        MysqlTokens.Token filler = null;
        boolean required = false;
        boolean primary = false;
        boolean computed = type.name().equals("serial");
        boolean generated = false;
        boolean virtual = false;
        while (!tokens.atEnd()) {
            if (tokens.takes("NOT", "NULL")) {
                required = true;
            } else if (tokens.takes("DEFAULT", "NULL")
                    || tokens.takes("UNIQUE", "KEY")
                    || tokens.takes("SET", "DEFAULT")) {
                // Taken whole, so that their DEFAULT and KEY are not read as the two below.
            } else if (tokens.takes("DEFAULT")) {
                filler = constant(tokens);
                computed |= filler == null;
            } else if (tokens.takes("PRIMARY", "KEY") || tokens.takes("KEY")) {
                primary = true;
            } else if (tokens.takes("AS")) {
                generated = true;
                virtual = true;
            } else if (tokens.takes("AUTO_INCREMENT|AUTO_RANDOM")) {
                computed = true;
            } else if (tokens.takes("STORED|PERSISTENT")) {
                virtual = false;
            } else if (tokens.takes("CHARACTER", "SET", "binary")
                    || tokens.takes("CHARSET|COLLATE", "binary")
                    || tokens.takes("BYTE")) {
                type = type.asBytes();
            } else {
                tokens.takes("AFTER|COMMENT|COLLATE");
                tokens.skip();
            }
        }
        if (type.postgres() == null) {
            throw new MysqlTokens.NotUnderstood();
        }
        return new MysqlColumn(
                name,
                type,
                filler == null && (required || primary) ? type.zero() : filler,
                primary,
                computed || generated,
                generated,
                virtual,
                ignoresCase && type.isText());
    }

    ColumnDefinition definition(@Nullable String defaultValue) {
        return new ColumnDefinition(name, requireNonNull(type.postgres()), defaultValue, type.text())
                .mismatched(ignoresCase ? ColumnDefinition.IGNORES_CASE : null);
    }

    /** Null where the default is an expression. */
    private static MysqlTokens.@Nullable Token constant(MysqlTokens tokens) {
        if (tokens.sees("(")) {
            tokens.skip();
            return null;
        }
        String sign = tokens.takes("-") ? "-" : "";
        tokens.takes("+");
        if (tokens.sees("TRUE|FALSE")) {
            return new MysqlTokens.Token(
                    MysqlTokens.Kind.NUMBER, tokens.next().text().equalsIgnoreCase("TRUE") ? "1" : "0");
        }
        MysqlTokens.Token token = tokens.next();
        StringBuilder text = new StringBuilder(sign).append(token.text());
        // Strings that follow each other are one.
        while (token.kind() == MysqlTokens.Kind.STRING && tokens.seesString()) {
            text.append(tokens.next().text());
        }
        return token.kind() == MysqlTokens.Kind.WORD ? null : new MysqlTokens.Token(token.kind(), text.toString());
    }
}
