package dev.freshet.control.http;

import dev.freshet.control.Fields;
import dev.freshet.control.Requests;
import dev.freshet.event.Partition;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.barrier.Barriers;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/barriers} */
@Component
@Endpoint(id = "barriers")
@RequiredArgsConstructor
class BarriersEndpoint {
    record Entry(
            long id,
            BarrierEntry.Scope scope,
            @Nullable String partition,
            @Nullable String table,
            String reason,
            long version,
            Instant raisedAt) {}

    record Entries(List<Entry> entries) {}

    private final Database database;
    private final Views views;
    private final Barriers barriers;
    private final Requests requests;
    private final Scheduler scheduler;

    @ReadOperation
    public Entries read(@Selector String view) {
        return new Entries(barriers.of(views.named(view)).stream()
                .map(entry -> new Entry(
                        entry.id(),
                        entry.scope(),
                        entry.partition().map(Partition::name).orElse(null),
                        entry.table(),
                        entry.reason(),
                        entry.entryVersion(),
                        entry.raisedAt()))
                .toList());
    }

    /** Where a partition does not depend on its own range alone, the barrier is complete. */
    @WriteOperation
    public Entries raise(@Selector String view, @Nullable String partitions, @Nullable String reason) {
        View found = views.named(view);
        List<Partition> named = requests.partitions(found, Fields.partitions(partitions));
        Optional<TableName> followed = found.revision().inputs().stream()
                .filter(Revision.Input::followed)
                .map(Revision.Input::table)
                .findFirst();
        String why = "Raised by hand" + (reason == null ? "" : ": " + reason);
        database.transaction(() -> {
            if (named.isEmpty() || followed.isEmpty()) {
                barriers.raise(found.id(), null, null, BarrierEntry.Cause.WRONG_ROWS, why);
            } else {
                named.forEach(partition ->
                        barriers.raise(found.id(), followed.get(), partition, BarrierEntry.Cause.WRONG_ROWS, why));
            }
        });
        Entries entries = read(view);
        scheduler.wake();
        return entries;
    }
}
