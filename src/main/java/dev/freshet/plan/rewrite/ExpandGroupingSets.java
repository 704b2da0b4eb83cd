package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.UnionAll;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * <pre>
 * GROUP BY ROLLUP (a, b)    becomes    GROUP BY a, b  UNION ALL  GROUP BY a  UNION ALL  GROUP BY ()
 * </pre>
 *
 * The branches share the input. In each, a key that is left out is NULL, and GROUPING is a constant.
 */
public final class ExpandGroupingSets {

    public static boolean appliesTo(Aggregate aggregate) {
        return aggregate.sets().size() > 1
                || aggregate.calls().values().stream().anyMatch(ExpandGroupingSets::isGrouping);
    }

    public static Operator expand(Aggregate aggregate, ColumnTypes types) {
        Map<Column, Aggregate.Call> calls = new LinkedHashMap<>(aggregate.calls());
        calls.values().removeIf(ExpandGroupingSets::isGrouping);
        List<UnionAll.Branch> branches = new ArrayList<>();
        for (List<Column> set : aggregate.sets()) {
            Map<Column, Expression> constants = new LinkedHashMap<>();
            aggregate.keys().stream()
                    .filter(key -> !set.contains(key))
                    .forEach(key -> constants.put(key, types.nullFor(key)));
            aggregate.calls().forEach((column, call) -> {
                if (isGrouping(call)) {
                    constants.put(column, Expression.of(String.valueOf(mask(call, set))));
                }
            });
            // The direct arguments of an ordered-set call may be keys too.
            Map<Column, Aggregate.Call> own = new LinkedHashMap<>(calls);
            own.replaceAll((column, call) -> call.with(call.whole().replace(constants)));
            Operator grouped = new Aggregate(aggregate.input(), set, own);
            branches.add(new UnionAll.Branch(Project.adding(grouped, constants), aggregate.columns()));
        }
        return new UnionAll(aggregate.columns(), branches);
    }

    private static int mask(Aggregate.Call call, List<Column> set) {
        int mask = 0;
        for (Expression key : call.arguments()) {
            mask = mask * 2 + (set.contains(key.asColumn().orElseThrow()) ? 0 : 1);
        }
        return mask;
    }

    private static boolean isGrouping(Aggregate.Call call) {
        return call.name().equals(Aggregate.Call.GROUPING);
    }
}
