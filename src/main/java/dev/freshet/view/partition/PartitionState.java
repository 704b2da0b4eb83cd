package dev.freshet.view.partition;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.event.Partition;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A view's partitions, oldest first, and those of them that are stale.
 *
 * @param scheme what they follow; bounds under another scheme mean something else
 * @param ignored what the followed table has within the view's retained ranges, in words
 */
public record PartitionState(
        @JsonProperty("scheme") String scheme,
        @JsonProperty("partitions") List<Partition> partitions,
        @JsonProperty("stale") List<Partition> stale,

        @JsonProperty("ignored") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
        String ignored) {
    public static final PartitionState NONE = new PartitionState("", List.of(), List.of(), null);

    public PartitionState withIgnored(@Nullable String what) {
        return new PartitionState(scheme, partitions, stale, what);
    }

    /** Whether the view's ranges mean the same under these partitions, whatever their table and its column are called. */
    public boolean hasRangesOf(@Nullable FollowedPartitions following) {
        return scheme.isEmpty()
                || (following != null
                        && scheme.endsWith(schemeOf(following)
                                .substring(following.table().sql().length()
                                        + 1
                                        + following.column().sql().length())));
    }

    public static String schemeOf(@Nullable FollowedPartitions following) {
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
