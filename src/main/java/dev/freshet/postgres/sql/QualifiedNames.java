package dev.freshet.postgres.sql;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The names in SQL that are written with their schema, as in {@code shop.orders} or {@code OPERATOR(shop.+)}. They are also found in a string
 * that holds a query, as {@code crosstab} takes it, and in one that names a text search configuration.
 */
public final class QualifiedNames {
    private static final Pattern QUERY = Pattern.compile("(?is)\\s*(SELECT|WITH|TABLE|VALUES)\\b.*");

    /** The text from {@code start} to {@code end} gives way to another. */
    private record Edit(int start, int end, String text) {}

    private final String text;
    private final List<Edit> edits = new ArrayList<>();

    private QualifiedNames(String text, Function<TableName, @Nullable String> schemas) {
        this.text = text;
        List<Lexer.Token> tokens = Lexer.tokens(text);
        boolean takesQueries =
                tokens.stream().anyMatch(token -> token.isName() && token.name().matches("crosstab\\d?"));
        for (int at = 0; at < tokens.size(); at++) {
            Lexer.Token token = tokens.get(at);
            boolean followed = at + 2 < tokens.size();
            if (followed
                    && token.isName()
                    && tokens.get(at + 1).is(".")
                    && (at == 0 || !tokens.get(at - 1).is("."))) {
                Optional.ofNullable(schemas.apply(
                                new TableName(token.name(), tokens.get(at + 2).name())))
                        .filter(schema -> !schema.equals(token.name()))
                        .ifPresent(schema -> edits.add(new Edit(token.start(), token.end(), Sql.name(schema))));
            }
            boolean searches = followed && tokens.get(at + 2).text().matches("regconfig|regdictionary");
            token.string()
                    .filter(inner -> searches || (takesQueries && isQuery(inner)))
                    .ifPresent(inner -> {
                        String moved = moved(inner, schemas).text();
                        if (!moved.equals(inner)) {
                            edits.add(new Edit(token.start(), token.end(), Sql.literal(moved)));
                        }
                    });
        }
    }

    /** {@code schemas} gives the schema that a name is to have, or null for one that stays. */
    public static QualifiedNames moved(String text, Function<TableName, @Nullable String> schemas) {
        return new QualifiedNames(text, schemas);
    }

    /** Among them are columns with their tables' aliases. */
    public static Set<TableName> in(String text) {
        Set<TableName> names = new LinkedHashSet<>();
        moved(text, name -> {
            names.add(name);
            return null;
        });
        return names;
    }

    public static boolean isQuery(String string) {
        return QUERY.matcher(string).matches();
    }

    public String text() {
        StringBuilder moved = new StringBuilder(text);
        for (int at = edits.size() - 1; at >= 0; at--) {
            moved.replace(
                    edits.get(at).start(), edits.get(at).end(), edits.get(at).text());
        }
        return moved.toString();
    }

    /** Where an offset in the new text was in the old one. */
    public int originalOffset(int offset) {
        int original = offset;
        for (Edit edit : edits) {
            if (original > edit.start()) {
                original = Math.max(edit.start(), original - edit.text().length() + edit.end() - edit.start());
            }
        }
        return original;
    }
}
