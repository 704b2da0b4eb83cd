package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.FollowedPartitions;
import dev.freshet.plan.Plan;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.view.InputState;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.partition.PartitionLayout;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Which views can keep the rows of a dropped partition: those in which no row depends on two of the table's partitions. */
@Component
@RequiredArgsConstructor
final class RetainPolicy {
    private final Database database;

    void check(PlannedView planned, List<InputState> inputs) {
        Plan plan = planned.plan();
        FollowedPartitions following = requireNonNull(plan.following());
        if (!following.local()) {
            throw ViewOptions.invalid(
                    "retain needs partitions that each depend on their own range of " + following.table()
                            + " alone. Keep the part that does in a view that retains, and put the rest in a view on that one");
        }
        if (plan.delta() == null) {
            throw ViewOptions.invalid("retain needs a query with a delta, and this has none because of "
                    + plan.refusal() + ". Put that part in a view on the one that retains");
        }
        database.execute(
                "SET LOCAL TimeZone = " + Sql.literal(planned.view().options().timeZone()));
        PartitionLayout layout = new PartitionLayout(database, following);
        inputs.stream()
                .filter(input -> input.name().equals(following.table()))
                .flatMap(input -> input.partitions().stream())
                .filter(partition -> partition.bounds().isExplicit() && !layout.isAligned(partition.bounds()))
                .findFirst()
                .ifPresent(partition -> {
                    throw ViewOptions.invalid(
                            ("retain needs each %s of the view to lie within one partition of %s, and one reaches past %s in the time zone %s. "
                                            + "Retain a view with the table's own grain, such as daily totals over daily partitions, and put this one on that")
                                    .formatted(
                                            requireNonNull(following.unit()).field(),
                                            following.table(),
                                            partition.name(),
                                            planned.view().options().timeZone()));
                });
    }
}
