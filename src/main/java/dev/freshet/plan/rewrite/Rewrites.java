package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Operator;
import java.util.List;

/** The rewrites that come before any rule is chosen. A rule may ask for others, on its own operator. */
public final class Rewrites {

    /** What only a condition read is unused once that has moved down, and an unused window must not stop one. */
    public static Operator apply(Operator root, List<Column> outputs, ColumnTypes types) {
        return DropUnusedOutputs.rewrite(
                PushFiltersDown.rewrite(DropUnusedOutputs.rewrite(root, outputs), types), outputs);
    }
}
