package dev.freshet.control.http;

import dev.freshet.ErrorCode;
import dev.freshet.control.Fields;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.SourceActions;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.report.SourceReport;
import dev.freshet.source.report.SourceReports;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/sources} */
@Component
@Endpoint(id = "sources")
@RequiredArgsConstructor
class SourcesEndpoint {
    enum Action {
        PAUSE,
        RESUME,
        SKIP,
        RESET,
        LOAD,
        VERIFY,
        RELEASE,
        ACKNOWLEDGE,
        DETACH
    }

    record Detached(String detached, List<String> warnings) {}

    record Listing(List<SourceReport> sources) {}

    private final SourceReports reports;
    private final SourceActions actions;

    @ReadOperation
    public Listing list() {
        return new Listing(reports.all());
    }

    @ReadOperation
    public SourceReport read(@Selector String name) {
        return reports.named(name);
    }

    @WriteOperation
    public Record act(
            @Selector String name,
            @Nullable Action action,
            @Nullable String confirm,
            @Nullable String table,
            @Nullable String from,
            @Nullable String position,
            @Nullable Boolean repair,
            @Nullable Boolean wait,
            @Nullable String topic,
            @Nullable Integer partition,
            @Nullable Long offset) {
        switch (Fields.required(action, "action")) {
            case PAUSE -> actions.pause(name);
            case RESUME -> actions.resume(name);
            case SKIP ->
                actions.skip(
                        name,
                        topic == null && partition == null && offset == null
                                ? null
                                : new KafkaPlace(
                                        Fields.required(topic, "topic"),
                                        Fields.required(partition, "partition"),
                                        Fields.required(offset, "offset")));
            case RELEASE -> actions.release(name);
            case ACKNOWLEDGE -> actions.acknowledge(name);
            case LOAD -> {
                TableName loaded = TableName.parse(Fields.required(table, "table"));
                if (from == null) {
                    actions.load(name, loaded, Boolean.TRUE.equals(wait));
                } else {
                    actions.loadExport(name, loaded, TableName.parse(from), position);
                }
            }
            case VERIFY ->
                actions.verify(
                        name,
                        table == null ? null : TableName.parse(table),
                        !Boolean.FALSE.equals(repair),
                        Boolean.TRUE.equals(wait));
            case RESET -> {
                requireConfirmed(name, confirm, "reset empties every mirror of the source");
                actions.reset(name);
            }
            case DETACH -> {
                requireConfirmed(name, confirm, "detach drops every mirror of the source");
                return new Detached(name, actions.detach(name).stream().toList());
            }
        }
        return reports.named(name);
    }

    private static void requireConfirmed(String name, @Nullable String confirm, String loss) {
        if (!name.equals(confirm)) {
            throw ErrorCode.INVALID_REQUEST.error(loss + ". To go on, give the field confirm the source's name.");
        }
    }
}
