package dev.freshet.control;

import dev.freshet.ErrorCode;
import dev.freshet.capture.Captures;
import dev.freshet.event.Partition;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskReport;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.source.CatchUp;
import dev.freshet.view.InputStates;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.inspect.Plans;
import dev.freshet.view.partition.PartitionLayout;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Starts the tasks that a person or a program asks for. */
@Component
@RequiredArgsConstructor
public final class Requests {

    private final Database database;
    private final Views views;
    private final Plans plans;
    private final InputStates states;
    private final Captures captures;
    private final Tasks tasks;
    private final CatchUp catchingUp;

    public TaskReport start(View view, Task.Trigger trigger, TaskRequest request, boolean catchUp) {
        if (catchUp) {
            catchingUp.withStreams(inputs(view));
        }
        partitions(view, request.partitions());
        return tasks.submit(view, trigger, request);
    }

    /** Waits for all that the view's sources have committed. */
    public void awaitSources(View view, String upTo) {
        if (!upTo.strip().equalsIgnoreCase("now")) {
            throw ErrorCode.INVALID_REQUEST.error("upTo can only be \"now\".");
        }
        catchingUp.withCommits(inputs(view));
    }

    /** Waits for the mirrors that have only just been asked for. */
    void awaitLoads(View view) {
        catchingUp.withLoads(inputs(view));
    }

    /** The mirrors that it reads at any depth. A table in place has nothing to wait for. */
    private Set<TableName> inputs(View view) {
        Set<TableName> inputs = Stream.concat(Stream.of(view), views.upstreamOf(view.revision()).stream())
                .flatMap(each -> each.revision().inputs().stream())
                .filter(input -> input.view() == null)
                .map(Revision.Input::table)
                .collect(Collectors.toCollection(HashSet::new));
        captures.of(inputs).forEach(capture -> inputs.remove(capture.name()));
        return inputs;
    }

    /** The view's partitions with these names, as its next task will have them. */
    public List<Partition> partitions(View view, List<String> names) {
        if (names.isEmpty()) {
            return List.of();
        }
        FollowedPartitions following =
                plans.known(view).orElseGet(() -> plans.fresh(view)).plan().following();
        if (following == null) {
            throw ErrorCode.INVALID_REQUEST.error(
                    "The view " + view.name() + " has no partitions: it has no partitionBy.");
        }
        List<Partition> known = database.inTransaction(() -> {
            List<Partition> base = states.foreseen(List.of(following.table())).values().stream()
                    .flatMap(input -> input.partitions().stream())
                    .toList();
            database.execute(
                    "SET LOCAL TimeZone = " + Sql.literal(view.options().timeZone()));
            return new PartitionLayout(database, following).follow(base);
        });
        return names.stream()
                .map(name -> known.stream()
                        .filter(partition -> partition.name().equals(name))
                        .findFirst()
                        .orElseThrow(() -> ErrorCode.INVALID_REQUEST.error("The view %s has no partition %s. It has %s."
                                .formatted(
                                        view.name(),
                                        name,
                                        known.stream().map(Partition::name).toList()))))
                .toList();
    }
}
