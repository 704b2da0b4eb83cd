package dev.freshet.queries;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A query composed at random. Every construct takes relations with the columns a, b (integers), d (a date) and t (text) and
 * gives one, so that any can stand inside any other. Each has one right result: every order is total.
 */
record RandomQuery(String template, List<RandomQuery> inputs) {
    static final List<RandomQuery> TABLES = Stream.of("moving", "parted", "keyed", "bag")
            .map(table -> new RandomQuery("SELECT a, b, d, t FROM shop." + table, List.of()))
            .toList();

    /** {@code $1} and {@code $2} are inputs; one of the texts between braces is chosen. */
    private static final List<String> CONSTRUCTS = List.of(
            "SELECT * FROM ($1) x WHERE {a > 0|b IS NULL OR t = 'x'|a <> b|d < '2026-02-15'|t LIKE 'y%' OR a IN (0, 2)}",
            "SELECT {a + 1|coalesce(a, b)|1|nullif(a, 1)} AS a, {b|b % 2|CASE WHEN a > 0 THEN b END} AS b, {d|d|date_trunc('month', d)::date} AS d, {t|upper(t)|'c'::text} AS t FROM ($1) x",
            "SELECT {x|y}.a, {x|y}.b, {x|x|y}.d, {x|y}.t FROM ($1) x {JOIN|JOIN|LEFT JOIN|RIGHT JOIN} ($2) y ON {x.a = y.a|x.a = y.b AND x.t = y.t|x.d = y.d AND x.a = y.a|x.a + 1 = y.a AND x.b <> y.b|x.a < y.a AND x.b = y.b|x.a > y.b + 1|x.a IS NOT DISTINCT FROM y.a AND x.d = y.d}",
            "SELECT coalesce(x.a, y.a) AS a, y.b, {x|y}.d, x.t FROM ($1) x FULL JOIN ($2) y ON {x.a = y.a|x.b = y.a AND x.t <> y.t|x.d = y.d AND x.a + y.b > 1}",
            "SELECT a, {x|y}.b, d, {x|y}.t FROM ($1) x {JOIN|LEFT JOIN|RIGHT JOIN|FULL JOIN} ($2) y USING (a, d)",
            "SELECT * FROM ($1) x NATURAL {JOIN|LEFT JOIN|FULL JOIN} (SELECT a, t FROM ($2) y) z",
            "SELECT a, {count(*)|sum(b)|count(b)|avg(b)|min(b)|max(b)|count(DISTINCT b)|sum(b) FILTER (WHERE t = 'x')|(sum(b * 0.25) * 4)|sum(b::float8)|bit_or(b)}::int AS b, d, {min(t)|max(t)|'g'::text|left(string_agg(t, '' ORDER BY t, b), 3)} AS t FROM ($1) x GROUP BY a, d {|HAVING count(*) > 1|HAVING sum(b) > 0}",
            "SELECT count(*)::int AS a, {sum(b)|max(b)|avg(a)|percentile_disc(0.5) WITHIN GROUP (ORDER BY b)}::int AS b, min(d) AS d, {t FROM ($1) x GROUP BY t|max(t) AS t FROM ($1) x}",
            "SELECT {a|a % 2|a * 1.0|NULL::int}::int AS a, ({count(DISTINCT b)|sum(DISTINCT b) FILTER (WHERE t = 'x')|avg(DISTINCT b * 1.5)|count(DISTINCT t)|var_samp(b) * 6|stddev_pop(b * 0.5) * 100|variance(b::numeric(6,2))|round(var_pop(b::float8) * 1001)|bool_or(b > 0)::int|every(t = 'x')::int|round(covar_pop(a, b) * 1001)|regr_count(a, b)} + {count(*)|min(b)|max(a + b)|count(DISTINCT a)|sum(b::real)|bit_or(b)|min(b * 1.0) FILTER (WHERE t <> 'y')})::int AS b, {max(d)|min(d)} AS d, {min(t)|'h'::text} AS t FROM ($1) x GROUP BY 1",
            "SELECT a, b, d, t FROM (SELECT *, {row_number() OVER (PARTITION BY a ORDER BY b DESC, d, t)|rank() OVER (PARTITION BY d ORDER BY a + b)|rank() OVER (ORDER BY b NULLS FIRST, t)|row_number() OVER (PARTITION BY t ORDER BY d, a, b)} AS n FROM ($1) x) r WHERE {n <= 2|n = 1|n < 3 AND b > 0}",
            "SELECT a, ({lag(b)|lead(b, 2, 7)|lag(a) OVER w + lead(b)} OVER w)::int AS b, d, {'n'::text|'m'::text} AS t FROM ($1) x WINDOW w AS ({PARTITION BY d|PARTITION BY t|} ORDER BY {a, b, d|b DESC, a, d|d, a DESC, b DESC})",
            "SELECT a, ({sum(b)|count(b)|first_value(b)} OVER ({PARTITION BY d|PARTITION BY a|} ORDER BY {a, b, d|d DESC, a + 1, b} ROWS {2 PRECEDING|BETWEEN 1 PRECEDING AND 1 FOLLOWING|BETWEEN 1 FOLLOWING AND 2 FOLLOWING}))::int AS b, d, 'f'::text AS t FROM ($1) x",
            "SELECT * FROM ($1) x WHERE {a >|b <=|a + b <>|a =} (SELECT {avg(a)|max(b)|count(*) % 3|min(a) FILTER (WHERE t = 'y')} FROM ($2) y) {|* 0.5|AND d > (SELECT min(d) FROM shop.keyed)}",
            "SELECT a, (SELECT {count(*)|count(DISTINCT y.b)|sum(y.b * 2) + count(y.t)|max(y.b)} FROM ($2) y WHERE {y.a = x.a|y.t = x.t AND y.b > 0|y.d = x.d AND x.b = y.a})::int AS b, d, t FROM ($1) x",
            "SELECT a, ({sum(b)|count(DISTINCT b)|min(b)} + GROUPING(a, d))::int AS b, d, max(t) AS t FROM ($1) x GROUP BY {ROLLUP (d, a)|CUBE (a, d)|d, ROLLUP (a)|GROUPING SETS ((a), (d), ())}",
            "SELECT * FROM ($1) x WHERE {|NOT} EXISTS (SELECT FROM ($2) y WHERE {y.a = x.a|y.b = x.a AND y.t <> x.t|y.a > x.b|y.a = 1|y.a + 1 = x.b - 1}) {|OR b = 0}",
            "SELECT * FROM ($1) x WHERE {a IN|a NOT IN|b + 1 IN|a > ANY|a >= ALL} (SELECT {a|b|a - 1} FROM ($2) y {|WHERE y.t = x.t|WHERE y.t = 'x'}) {|OR t IS NULL}",
            "SELECT * FROM ($1) x WHERE (a, b) {IN|NOT IN} (SELECT b, a FROM ($2) y)",
            "SELECT a, (SELECT {count(*)|max(y.b)|sum(y.b) + x.b} FROM ($2) y {|WHERE y.a = x.a|WHERE y.d = x.d AND y.b < x.b})::int AS b, d, t FROM ($1) x",
            "SELECT a, (a IN (SELECT b FROM ($2) y))::int AS b, d, t FROM ($1) x",
            "SELECT * FROM ($1) x WHERE EXISTS (SELECT FROM ($2) y WHERE y.a = x.a AND {|NOT} EXISTS (SELECT FROM shop.keyed z WHERE {z.a = y.a|z.b = y.b|z.a = x.b}))",
            "SELECT a, sum((SELECT count(*) FROM ($2) y WHERE y.a = x.b))::int AS b, d, 'q'::text AS t FROM ($1) x GROUP BY a, d HAVING count(*) >= (SELECT count(*) FROM shop.keyed z WHERE z.a = x.a)",
            "SELECT x.a, y.b, x.d, y.t FROM ($1) x {JOIN|LEFT JOIN} LATERAL (SELECT {* FROM ($2) z WHERE z.a = x.a ORDER BY b, t LIMIT 1|count(*)::int AS b, min(t) AS t FROM ($2) z WHERE z.b = x.a GROUP BY z.d|z.b, k.t FROM ($2) z JOIN shop.keyed k ON k.a = z.a AND k.b = x.b}) y ON true",
            "{SELECT a, g AS b, d, t FROM ($1) x, generate_series(1, least(x.b, 2)) g|SELECT a, unnest(ARRAY[a, b]) AS b, d, t FROM ($1) x}",
            "SELECT x.a, v.b, x.d, x.t FROM ($1) x {JOIN|LEFT JOIN|RIGHT JOIN} (VALUES (0, 2), (1, NULL), (1, 1)) v (a, b) ON v.a = x.a",
            "SELECT * FROM (SELECT * FROM ($1) x OFFSET 0) y WHERE {a = 1|t = 'x'|d < '2026-02-15'}",
            "SELECT {x|y}.a, {0|y.b}::int AS b, {x.d|y.d|NULL::date} AS d, 'u'::text AS t FROM ($1) x {JOIN|LEFT JOIN|FULL JOIN} ($2) y ON x.a = y.a WHERE {x.a = 1|y.b > 0|x.t = 'x' AND y.a IN (0, 1)}",
            "WITH c AS {||MATERIALIZED|NOT MATERIALIZED} ($1) SELECT x.a, y.b, x.d, y.t FROM c x {JOIN|LEFT JOIN} c y ON {x.a = y.b|x.d = y.d AND x.a = y.a}",
            "($1) {UNION|UNION ALL|UNION ALL|INTERSECT|INTERSECT ALL|EXCEPT|EXCEPT ALL} ($2)",
            "SELECT DISTINCT a, b % 2 AS b, d, t FROM ($1) x",
            "SELECT DISTINCT ON {(a) * FROM ($1) x ORDER BY a, b DESC, d, t|(d) * FROM ($1) x ORDER BY d, a NULLS FIRST, b, t}",
            "SELECT a, {rank()|sum(b)|count(*)|lag(b)|row_number()} OVER ({PARTITION BY a|PARTITION BY d|PARTITION BY t, a % 2|} ORDER BY a, b, d, t)::int AS b, d, t FROM ($1) x",
            "SELECT * FROM ($1) x ORDER BY {a DESC NULLS LAST, b, d, t LIMIT 4|b, a, d, t OFFSET 1 LIMIT 3|a FETCH FIRST 2 ROWS WITH TIES}");

    /** {@code $c} is a comparison of the row x with the clock. */
    private static final List<String> WITH_THE_CLOCK = List.of(
            "SELECT * FROM ($1) x WHERE $c {||AND a > 0|OR b = 1|AND $c|OR $c}",
            "SELECT a, CASE WHEN $c THEN {b|a + 1} WHEN $c THEN 2 END AS b, d, t FROM ($1) x",
            "SELECT a, {count(*)|max(b)|count(DISTINCT b)} FILTER (WHERE $c)::int AS b, {d, 'k'::text AS t FROM ($1) x GROUP BY a, d|min(d) AS d, t FROM ($1) x GROUP BY a, t HAVING max(d) > current_date - 20}",
            "SELECT {x|y}.a, y.b, x.d, x.t FROM ($1) x {JOIN|LEFT JOIN|RIGHT JOIN|FULL JOIN} ($2) y ON x.a = y.a AND {$c|($c OR y.d < current_date)}",
            "SELECT x.a, y.b, x.d, y.t FROM ($1) x JOIN ($2) y ON x.t = y.t AND x.d + y.b * 10 > current_date",
            "SELECT * FROM ($1) y WHERE {|NOT} EXISTS (SELECT FROM ($2) x WHERE x.a = y.a AND $c)",
            "SELECT a, (SELECT count(*) FROM ($2) x WHERE x.t = y.t AND $c)::int AS b, d, t FROM ($1) y",
            "SELECT a, (sum(CASE WHEN $c THEN b END) OVER (PARTITION BY a))::int AS b, d, t FROM ($1) x");

    private static final String COMPARISON =
            "{x.d > now() - interval '15 days'|x.d < current_date|now() BETWEEN x.d AND x.d + 16|x.d >= date_trunc('month', now())"
                    + "|x.d <= localtimestamp - interval '1 month'|x.d = current_date|current_date <> x.d + x.a|x.d > nullif(current_date, '2026-01-20')|x.a < extract(dow FROM now()) - 2}";

    static RandomQuery of(Random random, int depth) {
        return of(random, depth, false);
    }

    /** With {@code clock}, about half of its constructs read that. */
    static RandomQuery of(Random random, int depth, boolean clock) {
        if (depth == 0) {
            return TABLES.get(Math.max(0, random.nextInt(TABLES.size() + 1) - 1));
        }
        List<String> constructs = clock && random.nextBoolean() ? WITH_THE_CLOCK : CONSTRUCTS;
        String template = chosen(
                chosen(constructs.get(random.nextInt(constructs.size())), random)
                        .replace("$c", COMPARISON),
                random);
        RandomQuery first = of(random, depth - 1, clock);
        RandomQuery second = of(random, random.nextInt(depth), clock);
        return new RandomQuery(
                template,
                !template.contains("$2")
                        ? List.of(first)
                        : random.nextBoolean() ? List.of(first, second) : List.of(second, first));
    }

    private static String chosen(String template, Random random) {
        return Pattern.compile("\\{([^{}]*)}").matcher(template).replaceAll(choice -> {
            String[] texts = choice.group(1).split("\\|", -1);
            return Matcher.quoteReplacement(texts[random.nextInt(texts.length)]);
        });
    }

    /** With its columns in the usual order, which NATURAL changes. */
    String sql() {
        String sql = template;
        for (int at = 0; at < inputs.size(); at++) {
            sql = sql.replace("$" + (at + 1), inputs.get(at).sql());
        }
        return template.contains("NATURAL") ? "SELECT a, b, d, t FROM (" + sql + ") n" : sql;
    }

    /** The queries that are one step smaller. */
    List<RandomQuery> smaller() {
        List<RandomQuery> smaller = new ArrayList<>(inputs);
        for (int at = 0; at < inputs.size(); at++) {
            for (RandomQuery input : inputs.get(at).smaller()) {
                List<RandomQuery> replaced = new ArrayList<>(inputs);
                replaced.set(at, input);
                smaller.add(new RandomQuery(template, replaced));
            }
        }
        return smaller;
    }
}
