package dev.freshet.plan.delta;

import static java.util.stream.Collectors.joining;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.postgres.Index;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * With X the rows of A that came, or that match a changed row of a watched input:
 * Δf(A) = f(X) − the stored rows made from X and from the rows of A that went.
 *
 * <p>It serves any f that works on one row of A at a time and looks at other inputs for it: a left or lateral join, or a
 * filter or projection with subqueries. PostgreSQL evaluates f as the query wrote it, so SQL's rules for NULL hold.
 */
final class TouchedRows extends HiddenTable {
    /** An input that f reads, and the equalities without which one of its rows cannot matter to a row of A. */
    record Watch(Operator operator, Node node, List<Correlations.Link> links) {}

    private final Operator operator;
    private final Node input;
    private final List<Watch> watches;
    /** The input's key, which ties each stored row to the row that it was made from. */
    private final List<Column> madeFrom;

    private TouchedRows(Slot slot, Operator operator, Node input, List<Watch> watches) {
        super(slot, union(operator.columns(), input.key()));
        this.operator = operator;
        this.input = input;
        this.watches = watches;
        this.madeFrom = input.key();
    }

    static TouchedRows of(Slot slot, Operator operator, Node input, List<Watch> watches) {
        if (!(operator instanceof Project project)) {
            return new TouchedRows(slot, operator, input, watches);
        }
        Map<Column, Expression> carried = new LinkedHashMap<>();
        input.key().forEach(part -> carried.put(part, part.expression()));
        return new TouchedRows(slot, project.with(carried), input, watches);
    }

    @Override
    List<Node> inputs() {
        return Stream.concat(Stream.of(input), watches.stream().map(Watch::node))
                .toList();
    }

    @Override
    Optional<Identity> identity() {
        return input.identity()
                .flatMap(below -> operator instanceof Project project
                        ? below.through(project)
                        : below.within(values).filter(same -> operator instanceof Filter));
    }

    @Override
    String definition(Evaluation pass) {
        return over(pass, input.rows(pass));
    }

    @Override
    List<Index> indexes() {
        return Index.forEquality(table, types.typed(madeFrom));
    }

    @Override
    Optional<String> changes(Evaluation pass) {
        Optional<String> changed = pass.keptChanges(input);
        String columns = Column.list(input.columns());
        List<String> touched = new ArrayList<>();
        changed.ifPresent(rows -> touched.add("SELECT %s FROM (%s) t WHERE w > 0".formatted(columns, rows)));
        boolean everything = false;
        for (Watch watch : watches) {
            Optional<String> watched = pass.changes(watch.node());
            if (watched.isPresent() && watch.links().isEmpty()) {
                everything |= pass.workspace.exists(
                        Netting.net(types.match(watch.operator().columns()), watched.get(), ""));
            } else if (watched.isPresent()) {
                matching(pass, watch, watched.get()).ifPresent(rows -> touched.add("SELECT " + columns + rows));
            }
        }
        if (everything) {
            return replace(pass, "", definition(pass));
        }
        if (touched.isEmpty()) {
            return Optional.empty();
        }
        String key = Column.list(madeFrom);
        Optional<String> recomputed =
                pass.keep("SELECT DISTINCT ON (%s) * FROM (%s) t".formatted(key, String.join(" UNION ALL ", touched)));
        String keys = Stream.concat(recomputed.stream(), changed.stream())
                .map(rows -> "SELECT %s FROM (%s) t".formatted(key, rows))
                .collect(joining(" UNION ALL "));
        if (keys.isEmpty()) {
            return Optional.empty();
        }
        String fresh = recomputed.orElseGet(() -> "SELECT * FROM (%s) t WHERE false".formatted(input.rows(pass)));
        return replace(
                pass,
                "WHERE EXISTS (SELECT FROM (%s) k WHERE %s)".formatted(keys, same(madeFrom, "s", "k")),
                over(pass, fresh));
    }

    @Override
    boolean looksUpOneByOne() {
        return !(operator instanceof Join join)
                || join.isLateral()
                || !join.subqueries().isEmpty();
    }

    @Override
    Explanation explain() {
        String name = operator instanceof Join join
                ? (join.isLateral() ? "Lateral join" : "Left join")
                : operator.getClass().getSimpleName() + " with subqueries";
        List<String> warnings = watches.stream()
                .filter(watch ->
                        watch.links().isEmpty() && !watch.operator().tables().isEmpty())
                .map(watch ->
                        "No equality ties what it reads of %s to its rows, so a change in that result recomputes them all."
                                .formatted(Sql.list(watch.operator().tables(), TableName::toString)))
                .distinct()
                .toList();
        return new Explanation(name, Explanation.Strategy.TOUCHED_ROWS, table, warnings);
    }

    /** The FROM and WHERE of the input's rows that match a watched input's changes. */
    private Optional<String> matching(Evaluation pass, Watch watch, String watched) {
        List<Correlations.Link> links = watch.links();
        List<Integer> numbers = IntStream.range(0, links.size()).boxed().toList();
        return pass.keep("SELECT DISTINCT %s FROM (%s) t"
                        .formatted(Sql.list(numbers, at -> links.get(at).inner().sql() + " AS k" + at), watched))
                .map(keys -> " FROM (%s) t WHERE EXISTS (SELECT FROM (%s) k WHERE %s)"
                        .formatted(
                                input.rows(pass),
                                keys,
                                Sql.all(
                                        numbers,
                                        at -> "(" + links.get(at).outer().sql() + ") = k.k" + at)));
    }

    private String over(Evaluation pass, String rows) {
        return operator.sql(child -> child.equals(operator.inputs().get(0)) ? rows : print(pass, child));
    }

    private String print(Evaluation pass, Operator child) {
        return watches.stream()
                .filter(watch -> watch.operator().equals(child))
                .findFirst()
                // Only its own columns: those that it carries along may bear the names of the outer row's.
                .map(watch -> "SELECT %s FROM (%s) t"
                        .formatted(Column.list(child.columns()), watch.node().rows(pass)))
                .orElseGet(() -> child.sql(inner -> print(pass, inner)));
    }
}
