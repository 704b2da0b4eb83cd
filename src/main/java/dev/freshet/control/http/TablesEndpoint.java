package dev.freshet.control.http;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.freshet.ErrorCode;
import dev.freshet.capture.CaptureReport;
import dev.freshet.capture.CaptureReports;
import dev.freshet.control.Fields;
import dev.freshet.mirror.DependentViews;
import dev.freshet.postgres.Database;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.view.View;
import dev.freshet.view.ViewInputs;
import dev.freshet.view.Views;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/tables}: the tables that views read in place. */
@Component
@Endpoint(id = "tables")
@RequiredArgsConstructor
class TablesEndpoint {
    enum Action {
        ACKNOWLEDGE
    }

    record TableReport(@JsonUnwrapped CaptureReport capture, List<String> views) {}

    record Listing(List<TableReport> tables) {}

    private final Database database;
    private final CaptureReports captures;
    private final ViewInputs inputs;
    private final Views views;
    private final DependentViews dependents;
    private final Scheduler scheduler;

    @ReadOperation
    public Listing list() {
        return new Listing(captures.all().stream().map(this::withViews).toList());
    }

    @ReadOperation
    public TableReport read(@Selector String name) {
        return withViews(named(name));
    }

    @WriteOperation
    public TableReport act(@Selector String name, @Nullable Action action) {
        CaptureReport table = named(name);
        switch (Fields.required(action, "action")) {
            case ACKNOWLEDGE -> database.transaction(() -> dependents.acknowledged(table.table()));
        }
        scheduler.wake();
        return read(name);
    }

    private CaptureReport named(String name) {
        return captures.all().stream()
                .filter(table -> table.name().equals(name))
                .findFirst()
                .orElseThrow(() -> ErrorCode.NOT_FOUND.error(
                        "No view reads a table " + name + " in place. Give its name as schema.table."));
    }

    /** A view that is dropped meanwhile is left out. */
    private TableReport withViews(CaptureReport table) {
        return new TableReport(
                table,
                inputs.readersOf(table.table()).stream()
                        .flatMap(reader -> views.find(reader.viewId()).stream())
                        .map(View::name)
                        .sorted()
                        .toList());
    }
}
