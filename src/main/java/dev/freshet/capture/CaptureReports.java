package dev.freshet.capture;

import dev.freshet.Limits;
import dev.freshet.capture.CaptureReport.State;
import dev.freshet.mirror.DependentViews;
import dev.freshet.postgres.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.stereotype.Component;

/** Tells how the tables in place stand. */
@Component
public final class CaptureReports {
    private final Database database;
    private final Captures captures;
    private final DependentViews views;
    private final long limit;

    CaptureReports(Database database, Captures captures, DependentViews views, Limits limits) {
        this.database = database;
        this.captures = captures;
        this.views = views;
        this.limit = limits.logSize().toBytes();
    }

    public List<CaptureReport> all() {
        return captures.all().stream()
                .flatMap(capture -> views.usedColumns(capture.name()).map(used -> report(capture, used)).stream())
                .toList();
    }

    /** The size of the table's log, as its triggers measure it. */
    public long logBytes(Capture capture) {
        return database.sql(
                        "SELECT coalesce(sum(pg_relation_size(oid) + coalesce(pg_relation_size(reltoastrelid), 0)), 0)::bigint FROM pg_class WHERE oid = to_regclass(?)")
                .param(capture.log().table().sql())
                .query(Long.class)
                .single();
    }

    private CaptureReport report(Capture capture, Predicate<String> used) {
        CapturedTable table = capture.table();
        List<String> warnings = new ArrayList<>();
        capture.doubts().stream()
                .filter(doubt -> doubt.column() == null || used.test(doubt.column()))
                .forEach(doubt -> warnings.add(doubt.sentence()));
        State state = table == null && capture.log().generation() > 0
                ? State.MISSING
                : !warnings.isEmpty() ? State.HELD : capture.logs(used) ? State.CAPTURING : State.INSTALLING;
        if (state == State.MISSING) {
            warnings.add(
                    "The table was dropped or renamed. Its views keep their rows, and are rebuilt when it is back.");
        } else if (state == State.INSTALLING) {
            warnings.add(
                    "The table needs new triggers, which are made once the transactions that are writing it have ended.");
        }
        return new CaptureReport(
                capture.name().toString(),
                capture.name(),
                state,
                capture.state().byRow() ? CaptureReport.Triggers.ROW : CaptureReport.Triggers.STATEMENT,
                capture.state().names(),
                logBytes(capture),
                limit,
                warnings);
    }
}
