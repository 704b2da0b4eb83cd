package dev.freshet.plan.bind;

import dev.freshet.postgres.sql.Lexer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The extent of one operand in an expression's terms. PostgreSQL puts every operator in parentheses, so each
 * subexpression is one operand: a primary, then casts, subscripts and fields.
 *
 * @param ends where the primary ends, and then each suffix
 */
record Operand(List<Term> terms, int start, List<Integer> ends) {
    static Operand at(List<Term> terms, int start) {
        List<Integer> ends = new ArrayList<>(List.of(primaryEnd(terms, start)));
        // A keyword or an operator takes no suffix.
        Term first = terms.get(start);
        boolean open = ends.get(0) > start + 1
                || !(first instanceof Term.Atom atom)
                || first.isName()
                || atom.kind() == Lexer.Kind.LITERAL
                || first.is("NULL");
        for (int end = suffixEnd(terms, ends.get(0)); open && end > 0; end = suffixEnd(terms, end)) {
            ends.add(end);
        }
        return new Operand(terms, start, ends);
    }

    List<Term> primary() {
        return upTo(0);
    }

    /** The primary with so many of its suffixes. */
    List<Term> upTo(int suffixes) {
        return terms.subList(start, ends.get(suffixes));
    }

    List<Term> suffix(int number) {
        return terms.subList(ends.get(number - 1), ends.get(number));
    }

    int suffixes() {
        return ends.size() - 1;
    }

    int end() {
        return ends.get(ends.size() - 1);
    }

    /** Where a function's arguments stand in the primary, or -1 if it is no call. */
    int arguments() {
        List<Term> primary = primary();
        int at = primary.size() > 2 && primary.get(1).is(".") ? 3 : 1;
        return at < primary.size() && primary.get(at).isArguments() ? at : -1;
    }

    /** The function's name as it is printed, or nothing. */
    String function() {
        return arguments() < 0 ? "" : Terms.text(primary().subList(0, arguments()));
    }

    boolean isWindowCall() {
        return arguments() > 0 && Terms.find(primary(), "OVER") > 0;
    }

    /** Whether any operand in the terms passes the test, at any depth, outside of subqueries. */
    static boolean anyIn(List<Term> terms, Predicate<Operand> test) {
        for (int at = 0; at < terms.size(); at++) {
            Term term = terms.get(at);
            boolean named =
                    at == 0 || !(terms.get(at - 1).is(".") || terms.get(at - 1).is("::"));
            if (term instanceof Term.Group
                    ? !term.isQuery() && anyIn(term.inner(), test)
                    : named && test.test(at(terms, at))) {
                return true;
            }
        }
        return false;
    }

    private static int primaryEnd(List<Term> terms, int start) {
        Term first = terms.get(start);
        if (first.is("CASE")) {
            int depth = 0;
            for (int at = start; at < terms.size(); at++) {
                depth += terms.get(at).is("CASE") ? 1 : terms.get(at).is("END") ? -1 : 0;
                if (depth == 0) {
                    return at + 1;
                }
            }
        }
        if (first.is("COLLATE")) {
            return start + (Terms.standAt(terms, start + 2, ".") ? 4 : 2);
        }
        int end = start + (first.isName() && Terms.standAt(terms, start + 1, ".") ? 3 : 1);
        if (end >= terms.size() || !(terms.get(end) instanceof Term.Group group) || !group.attached()) {
            return end;
        }
        if (group.square()) {
            return first.is("ARRAY") ? end + 1 : end;
        }
        end++;
        end += Terms.standAt(terms, end, "WITHIN", "GROUP") ? 3 : 0;
        end += Terms.standAt(terms, end, "FILTER") ? 2 : 0;
        return end + (Terms.standAt(terms, end, "OVER") ? 2 : 0);
    }

    private static int suffixEnd(List<Term> terms, int start) {
        if (start >= terms.size()) {
            return -1;
        }
        Term first = terms.get(start);
        if (!first.is("::")) {
            return first.is(".") ? start + 2 : first instanceof Term.Group group && group.square() ? start + 1 : -1;
        }
        int end = start + 1;
        while (end < terms.size() && isOfTypeName(terms.get(end))) {
            end++;
        }
        return end;
    }

    private static boolean isOfTypeName(Term term) {
        return term.isName()
                || term.is(".")
                || term.isArguments()
                || (term instanceof Term.Group group
                        && group.square()
                        && group.terms().isEmpty());
    }
}
