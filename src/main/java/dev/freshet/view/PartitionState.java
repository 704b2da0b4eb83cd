package dev.freshet.view;

import dev.freshet.event.Partition;
import dev.freshet.plan.Following;
import dev.freshet.postgres.Sql;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A view's partitions, oldest first, and those of them that are stale.
 *
 * @param scheme what they follow; bounds under another scheme mean something else
 */
public record PartitionState(String scheme, List<Partition> partitions, List<Partition> stale) {
    public static final PartitionState NONE = new PartitionState("", List.of(), List.of());

    public static String schemeOf(@Nullable Following following) {
        return following == null
                ? ""
                : String.join(
                        " ",
                        following.table().sql(),
                        following.column().definition(),
                        String.valueOf(following.unit()),
                        Sql.name(following.output()),
                        String.valueOf(following.local()));
    }
}
