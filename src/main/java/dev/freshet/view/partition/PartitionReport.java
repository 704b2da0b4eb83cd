package dev.freshet.view.partition;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A partition as the endpoints show it. A range has {@code from} and {@code to}, a list has {@code values}. */
public record PartitionReport(
        String name,
        @Nullable String from,
        @Nullable String to,
        @Nullable List<@Nullable String> values) {
    public static PartitionReport of(Partition partition) {
        if (partition.bounds() instanceof Bounds.Range range) {
            return new PartitionReport(partition.name(), bound(range.from()), bound(range.to()), null);
        }
        List<@Nullable String> values = null;
        if (partition.bounds() instanceof Bounds.Values list) {
            values = new ArrayList<>();
            for (List<@Nullable String> tuple : list.tuples()) {
                values.add(tuple.size() == 1 ? tuple.get(0) : tuple.toString());
            }
        }
        return new PartitionReport(partition.name(), null, null, values);
    }

    private static @Nullable String bound(List<String> values) {
        return values.isEmpty() ? null : String.join(", ", values);
    }
}
