package dev.freshet.plan.delta.join;

import dev.freshet.plan.delta.rule.Evaluation;
import dev.freshet.plan.delta.rule.Explanation;
import dev.freshet.plan.delta.rule.HiddenTable;
import dev.freshet.plan.delta.rule.Identity;
import dev.freshet.plan.delta.rule.LongNumbers;
import dev.freshet.plan.delta.rule.Netting;
import dev.freshet.plan.delta.rule.Node;
import dev.freshet.plan.delta.rule.Volume;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * With X the rows of A that came, or that match a changed row of a watched input:
 * Δf(A) = f(X) − the stored rows made from X and from the rows of A that went.
 *
 * <p>It serves any f that works on one row of A at a time and looks at other inputs for it: a left or lateral join, or a
 * filter or projection with subqueries. PostgreSQL evaluates f as the query wrote it, so SQL's rules for NULL hold.
 */
public final class TouchedRows extends HiddenTable {
    /** An input that f reads, and the equalities without which one of its rows cannot matter to a row of A; or the bound that it gives. */
    public record Watch(
            Operator operator,
            Node node,
            List<Correlations.Match> matches,
            @Nullable MovingBound bound) {}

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

    public static TouchedRows of(Slot slot, Operator operator, Node input, List<Watch> watches) {
        if (!(operator instanceof Project project)) {
            return new TouchedRows(slot, operator, input, watches);
        }
        Map<Column, Expression> carried = new LinkedHashMap<>();
        input.key().forEach(part -> carried.put(part, part.expression()));
        return new TouchedRows(slot, project.with(carried), input, watches);
    }

    @Override
    public List<Node> inputs() {
        return Stream.concat(Stream.of(input), watches.stream().map(Watch::node))
                .toList();
    }

    @Override
    public Optional<Identity> identity() {
        return input.identity()
                .flatMap(below -> operator instanceof Project project
                        ? below.through(project)
                        : below.within(values).filter(same -> operator instanceof Filter));
    }

    @Override
    public String definition(Evaluation evaluation) {
        return over(evaluation, input.rows(evaluation));
    }

    @Override
    public List<Index> indexes() {
        return Index.forEquality(table, types.typed(madeFrom));
    }

    @Override
    public Optional<String> changes(Evaluation evaluation) {
        Optional<String> changed = evaluation.materializedChanges(input);
        String columns = Column.list(input.columns());
        List<String> touched = new ArrayList<>();
        changed.ifPresent(rows -> touched.add("SELECT %s FROM (%s) t WHERE w > 0".formatted(columns, rows)));
        boolean everything = false;
        for (Watch watch : watches) {
            String watched = evaluation.materializedChanges(watch.node()).orElse(null);
            if (watched != null && !watch.matches().isEmpty()) {
                touched.add(input(evaluation, matching(watch.matches(), watched)));
            } else if (watched != null
                    && evaluation.workspace.exists(
                            Netting.net(types.match(watch.operator().columns()), watched, ""))) {
                MovingBound bound = watch.bound();
                if (bound == null || evaluation.workspace.exists(bound.hasNoPlace(watched))) {
                    everything = true;
                } else {
                    LongNumbers.in(input, List.of(), bound.value().asColumn().orElseThrow())
                            .parts(input.rows(evaluation))
                            .forEach(part -> touched.add(where(part, bound.passed(watched))));
                }
            }
        }
        if (everything) {
            return replace(evaluation, "", definition(evaluation));
        }
        if (touched.isEmpty()) {
            return Optional.empty();
        }
        String key = Column.list(madeFrom);
        Optional<String> recomputed = evaluation.materialize(
                "SELECT DISTINCT ON (%s) * FROM (%s) t".formatted(key, String.join(" UNION ALL ", touched)),
                input.columns());
        String fresh = recomputed.orElseGet(() -> input(evaluation, "false"));
        return replaceByKey(
                evaluation,
                madeFrom,
                Stream.concat(recomputed.stream(), changed.stream()).toList(),
                over(evaluation, fresh));
    }

    /** A bound passes few rows, as a rule. */
    @Override
    public Volume volume(Function<Node, Volume> ofInputs) {
        return watches.stream()
                .filter(watch -> watch.bound() == null)
                .map(Watch::node)
                .map(ofInputs)
                .reduce(ofInputs.apply(input), Volume::joined);
    }

    @Override
    public boolean looksUpOneByOne() {
        return !(operator instanceof Join join)
                || join.isLateral()
                || !join.subqueries().isEmpty();
    }

    @Override
    public Explanation explain() {
        String name = operator instanceof Join join
                ? (join.isLateral() ? "Lateral join" : "Left join")
                : operator.getClass().getSimpleName() + " with subqueries";
        List<String> warnings = watches.stream()
                .filter(watch -> watch.matches().isEmpty()
                        && watch.bound() == null
                        && !watch.operator().tables().isEmpty())
                .map(watch ->
                        "No equality ties what it reads of %s to its rows, so a change in that result recomputes them all."
                                .formatted(Sql.list(watch.operator().tables(), TableName::toString)))
                .distinct()
                .toList();
        return new Explanation(name, Explanation.Strategy.TOUCHED_ROWS, table, warnings);
    }

    private String input(Evaluation evaluation, String condition) {
        return where(input.rows(evaluation), condition);
    }

    private String where(String inputRows, String condition) {
        return "SELECT %s FROM (%s) t WHERE %s".formatted(Column.list(input.columns()), inputRows, condition);
    }

    /** The condition on the input's rows that match a watched input's changes. */
    private static String matching(List<Correlations.Match> matches, String watched) {
        List<Integer> numbers = IntStream.range(0, matches.size()).boxed().toList();
        return Sql.of("EXISTS (SELECT FROM (SELECT ${keys} FROM (${watched}) t) k WHERE ${equal})")
                .with("keys", Sql.list(numbers, at -> matches.get(at).inner().sql() + " AS k" + at))
                .with("watched", watched)
                .with(
                        "equal",
                        Sql.all(numbers, at -> "(" + matches.get(at).outer().sql() + ") = k.k" + at))
                .text();
    }

    private String over(Evaluation evaluation, String rows) {
        return operator.sql(child -> child.equals(operator.inputs().get(0)) ? rows : print(evaluation, child));
    }

    private String print(Evaluation evaluation, Operator child) {
        return watches.stream()
                .filter(watch -> watch.operator().equals(child))
                .findFirst()
                // Only its own columns: those that it carries along may bear the names of the outer row's.
                .map(watch -> "SELECT %s FROM (%s) t"
                        .formatted(Column.list(child.columns()), watch.node().rows(evaluation)))
                .orElseGet(() -> child.sql(inner -> print(evaluation, inner)));
    }
}
