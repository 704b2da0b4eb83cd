package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Unsupported;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.Lexer.Kind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A token, or a pair of brackets with what is between them. */
sealed interface Term {
    record Atom(Kind kind, String text) implements Term {}

    /** It is attached where it follows a name with no blank between, as a function's arguments do. */
    record Group(boolean square, boolean attached, List<Term> terms) implements Term {}

    static List<Term> parse(String sql) {
        Deque<Group> open = new ArrayDeque<>(List.of(new Group(false, false, new ArrayList<>())));
        Lexer.Token previous = null;
        for (Lexer.Token token : Lexer.tokens(sql)) {
            String mark = token.kind() == Kind.PUNCTUATION ? token.text() : "";
            if (mark.equals("(") || mark.equals("[")) {
                boolean attached = previous != null
                        && previous.end() == token.end() - 1
                        && (previous.kind() == Kind.WORD || previous.kind() == Kind.QUOTED_NAME);
                open.push(new Group(mark.equals("["), attached, new ArrayList<>()));
            } else if (mark.equals(")") || mark.equals("]")) {
                Group closed = open.pop();
                if (open.isEmpty()) {
                    throw new Unsupported("a bracket that is not opened");
                }
                open.element().terms().add(closed);
            } else if (!mark.equals(";")) {
                open.element().terms().add(new Atom(token.kind(), token.text()));
            }
            previous = token;
        }
        return open.getLast().terms();
    }

    default boolean is(String text) {
        return this instanceof Atom atom && atom.text().equals(text);
    }

    /** PostgreSQL prints keywords in capitals, and quotes any name that has one. */
    default boolean isName() {
        return this instanceof Atom atom
                && (atom.kind() == Kind.QUOTED_NAME
                        || (atom.kind() == Kind.WORD
                                && !Character.isUpperCase(atom.text().charAt(0))));
    }

    default String name() {
        if (!isName()) {
            throw new Unsupported("'" + Terms.text(List.of(this)) + "' where a name was expected");
        }
        String text = ((Atom) this).text();
        return text.startsWith("\"") ? text.substring(1, text.length() - 1).replace("\"\"", "\"") : text;
    }

    default boolean isParentheses() {
        return this instanceof Group group && !group.square();
    }

    default boolean isArguments() {
        return this instanceof Group group && !group.square() && group.attached();
    }

    default List<Term> inner() {
        if (this instanceof Group group) {
            return group.terms();
        }
        throw new Unsupported("'" + Terms.text(List.of(this)) + "' where a parenthesis was expected");
    }

    /** Whether this is a query in parentheses. */
    default boolean isQuery() {
        if (!isParentheses() || inner().isEmpty()) {
            return false;
        }
        Term first = inner().get(0);
        return first.is("SELECT") || first.is("WITH") || first.is("VALUES") || Terms.lastSetOperator(inner()) > 0;
    }
}
