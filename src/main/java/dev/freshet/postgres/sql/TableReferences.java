package dev.freshet.postgres.sql;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the tables and views that SQL reads, by its text alone. It also takes the body of a function in PL/pgSQL. */
public final class TableReferences {
    private static final Set<String> BEGINS_A_QUERY = Set.of("SELECT", "PERFORM", "UPDATE", "DELETE");
    private static final Set<String> ENDS_FROM = Set.of(
            "WHERE",
            "GROUP",
            "HAVING",
            "WINDOW",
            "ORDER",
            "LIMIT",
            "OFFSET",
            "FETCH",
            "UNION",
            "EXCEPT",
            "INTERSECT",
            "INTO",
            "LOOP",
            "RETURNING",
            "FOR",
            "VALUES");

    /**
     * One name in a FROM clause. An unqualified one may also be that of a common table.
     *
     * @param start where it begins in the text
     * @param alias the one that follows it, in a text that PostgreSQL has printed
     * @param namesColumns whether that alias has a list of columns, which goes by their places
     */
    public record Reference(
            @Nullable String schema,
            String table,
            int start,
            int end,
            @Nullable String alias,
            boolean namesColumns) {
        public boolean is(TableName name) {
            return name.schema().equals(schema) && name.table().equals(table);
        }

        public String sql() {
            return (schema == null ? "" : Sql.name(schema) + ".") + Sql.name(table);
        }
    }

    /** Where a token stands within its own brackets. FROM also stands in EXTRACT and the like, which are no queries. In PL/pgSQL, any expression can have a FROM clause. */
    private enum Place {
        EXPRESSION,
        QUERY,
        FROM
    }

    private final List<Lexer.Token> tokens;
    private final List<Reference> found = new ArrayList<>();
    private final Deque<Place> enclosing = new ArrayDeque<>();
    private Place place = Place.EXPRESSION;
    private boolean expectsTable;

    private TableReferences(String text) {
        this.tokens = Lexer.tokens(text);
    }

    public static List<Reference> in(String text) {
        TableReferences finder = new TableReferences(text);
        IntStream.range(0, finder.tokens.size()).forEach(finder::visit);
        return finder.found;
    }

    private void visit(int at) {
        Lexer.Token token = tokens.get(at);
        String word = is(at - 1, ".") ? "" : token.text().toUpperCase(Locale.ROOT);
        boolean expected = expectsTable;
        expectsTable = false;
        if (word.equals("(") || word.equals("[")) {
            enclosing.push(place);
            place = expected ? Place.FROM : Place.EXPRESSION;
            expectsTable = expected;
        } else if (word.equals(")") || word.equals("]")) {
            place = requireNonNullElse(enclosing.poll(), Place.EXPRESSION);
        } else if (word.equals(";")) {
            place = Place.EXPRESSION;
        } else if (BEGINS_A_QUERY.contains(word)
                || (expected && word.equals("WITH"))
                || (place == Place.FROM && ENDS_FROM.contains(word))) {
            place = Place.QUERY;
        } else if (word.equals("FROM")
                && (place != Place.EXPRESSION || enclosing.isEmpty())
                && !is(at - 1, "DISTINCT")) {
            place = Place.FROM;
            expectsTable = true;
        } else if (word.equals("JOIN") || word.equals("TABLE") || (word.equals(",") && place == Place.FROM)) {
            expectsTable = true;
        } else if (word.equals("LATERAL") || word.equals("ONLY")) {
            expectsTable = expected;
        } else if (expected && token.isName() && !(word.equals("ROWS") && is(at + 1, "FROM"))) {
            addUnlessCalled(at);
        }
    }

    private void addUnlessCalled(int first) {
        int last = first;
        while (is(last + 1, ".") && last + 2 < tokens.size()) {
            last += 2;
        }
        if (!is(last + 1, "(")) {
            Optional<Lexer.Token> alias = tokens.stream()
                    .skip(last + 1L)
                    .findFirst()
                    .filter(next -> next.kind() == Lexer.Kind.QUOTED_NAME
                            || (next.isName() && next.text().equals(next.name())));
            found.add(new Reference(
                    last == first ? null : tokens.get(last - 2).name(),
                    tokens.get(last).name(),
                    tokens.get(first).start(),
                    tokens.get(last).end(),
                    alias.map(Lexer.Token::name).orElse(null),
                    alias.isPresent() && is(last + 2, "(")));
        }
    }

    private boolean is(int at, String word) {
        return at >= 0 && at < tokens.size() && tokens.get(at).is(word);
    }
}
