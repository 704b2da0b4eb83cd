package dev.freshet.plan.delta.join;

import dev.freshet.plan.delta.rule.Explanation;
import dev.freshet.plan.delta.rule.Identity;
import dev.freshet.plan.delta.rule.Node;
import dev.freshet.plan.delta.rule.TouchedKeys;
import dev.freshet.plan.tree.Aggregate;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Puts aggregates side by side that have the same groups and different calls. A touched key has one row in each. */
public final class JoinedGroups extends TouchedKeys {
    public JoinedGroups(Slot slot, Aggregate whole, List<Node> parts) {
        super(slot, whole.columns(), parts, whole.keys());
    }

    @Override
    public Optional<Identity> identity() {
        return Identity.of(keys, true);
    }

    @Override
    public boolean rereads() {
        return false;
    }

    @Override
    public String over(Function<Node, String> rows) {
        StringBuilder joined = new StringBuilder("SELECT %s FROM (%s) p0"
                .formatted(
                        Sql.list(values, column -> (keys.contains(column) ? "p0." : "") + column),
                        rows.apply(inputs().get(0))));
        for (int at = 1; at < inputs().size(); at++) {
            joined.append(" JOIN (%s) p%d ON %s"
                    .formatted(
                            rows.apply(inputs().get(at)), at, types.match(keys).equal("p0", "p" + at)));
        }
        return joined.toString();
    }

    @Override
    public Explanation explain() {
        return new Explanation("Aggregates side by side", Explanation.Strategy.TOUCHED_KEYS, table, List.of());
    }
}
