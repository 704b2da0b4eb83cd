package dev.freshet.plan.bind;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Searches and cuts lists of terms, never looking inside their brackets. */
final class Terms {

    /** Where the words first stand in a row, or -1. */
    static int find(List<Term> terms, String... words) {
        for (int at = 0; at < terms.size(); at++) {
            if (standAt(terms, at, words)) {
                return at;
            }
        }
        return -1;
    }

    static boolean standAt(List<Term> terms, int at, String... words) {
        return at + words.length <= terms.size()
                && IntStream.range(0, words.length)
                        .allMatch(word -> terms.get(at + word).is(words[word]));
    }

    static int lastSetOperator(List<Term> terms) {
        for (int at = terms.size() - 1; at >= 0; at--) {
            if (terms.get(at).is("UNION")
                    || terms.get(at).is("INTERSECT")
                    || terms.get(at).is("EXCEPT")) {
                return at;
            }
        }
        return -1;
    }

    /** Where the first of these words stands, or the size. */
    static int firstOf(List<Term> terms, String... words) {
        return Arrays.stream(words)
                .mapToInt(word -> find(terms, word))
                .filter(at -> at >= 0)
                .min()
                .orElse(terms.size());
    }

    /** The clauses that the keywords begin, which must stand in this order; "" holds what is before them all. */
    static Map<String, List<Term>> clauses(List<Term> terms, String... keywords) {
        Map<String, List<Term>> clauses = new HashMap<>();
        List<Term> rest = terms;
        String open = "";
        for (String keyword : keywords) {
            String[] words = keyword.split(" ", -1);
            int at = find(rest, words);
            if (at >= 0) {
                clauses.put(open, rest.subList(0, at));
                rest = from(rest, at + words.length);
                open = keyword;
            }
        }
        clauses.put(open, rest);
        Stream.of(keywords).forEach(keyword -> clauses.putIfAbsent(keyword, List.of()));
        return clauses;
    }

    static List<Term> clause(Map<String, List<Term>> clauses, String keyword) {
        return clauses.getOrDefault(keyword, List.of());
    }

    static List<List<Term>> split(List<Term> terms, String separator) {
        List<List<Term>> pieces = new ArrayList<>();
        int start = 0;
        for (int at = 0; !terms.isEmpty() && at <= terms.size(); at++) {
            if (at == terms.size() || terms.get(at).is(separator)) {
                pieces.add(terms.subList(start, at));
                start = at + 1;
            }
        }
        return pieces;
    }

    static List<List<Term>> items(List<Term> terms) {
        return split(terms, ",");
    }

    /** The name that begins each item. */
    static List<String> names(List<Term> terms) {
        return items(terms).stream().map(item -> item.get(0).name()).toList();
    }

    static List<Term> from(List<Term> terms, int start) {
        return terms.subList(Math.min(start, terms.size()), terms.size());
    }

    /** Without parentheses that change nothing. */
    static List<Term> bare(List<Term> terms) {
        boolean wrapped = terms.size() == 1
                && terms.get(0).isParentheses()
                && !terms.get(0).isQuery();
        return wrapped ? bare(terms.get(0).inner()) : terms;
    }

    static String text(List<Term> terms) {
        StringBuilder text = new StringBuilder();
        boolean tight = true;
        for (Term term : terms) {
            if (term instanceof Term.Group group) {
                text.append(tight || group.attached() || group.square() ? "" : " ");
                text.append((group.square() ? "[%s]" : "(%s)").formatted(text(group.terms())));
            } else {
                text.append(tight || term.is(".") || term.is(",") ? "" : " ").append(((Term.Atom) term).text());
            }
            tight = term.is(".") || term.is("::");
        }
        return text.toString();
    }
}
