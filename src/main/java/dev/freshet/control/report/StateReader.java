package dev.freshet.control.report;

import dev.freshet.capture.CaptureReports;
import dev.freshet.log.ChangeLogs;
import dev.freshet.postgres.Polls;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import dev.freshet.source.report.SourceReport;
import dev.freshet.source.report.SourceReports;
import dev.freshet.source.state.SourceStates;
import dev.freshet.view.Views;
import jakarta.annotation.PostConstruct;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Reads how sources, tables in place and views stand, for the metrics and for SQL clients. So neither waits for a server that is away. */
@Component
@RequiredArgsConstructor
public final class StateReader extends Background {
    private static final Duration SHORTEST = Duration.ofSeconds(1);
    private static final Duration LONGEST = Duration.ofSeconds(5);
    private static final int SHARE = 50;

    private final SourceReports sources;
    private final CaptureReports tables;
    private final ViewReports views;
    private final StateMetrics metrics;
    private final StatusTable status;
    private final Polls polls;
    private long dueAt = System.nanoTime();
    private long readAt = dueAt;
    private volatile boolean changed = true;

    @PostConstruct
    void watchForChanges() {
        polls.watch(
                "concat(%s, %s, %s, %s)".formatted(Tasks.STAMP, Views.STAMP, ChangeLogs.STAMP, SourceStates.STAMP),
                SHORTEST,
                () -> changed = true);
    }

    /** With many views or a large backlog, and while no task runs and no source stops or goes on, it reads less often. */
    @Override
    protected Loop loop() {
        return Loop.every("state", SHORTEST, () -> {
            long start = System.nanoTime();
            if (start - dueAt >= 0 && (changed || start - readAt >= LONGEST.toNanos())) {
                changed = false;
                read();
                readAt = start;
                dueAt = start + Math.min((System.nanoTime() - start) * SHARE, LONGEST.toNanos());
            }
        });
    }

    public void read() {
        try {
            Instant now = status.now();
            List<ViewReport> ofViews = views.all();
            List<SourceReport> ofSources = sources.all();
            status.store(now, ofViews, ofSources);
            metrics.show(ofViews, ofSources, tables.all());
        } catch (RuntimeException error) {
            metrics.clear();
            throw error;
        }
    }
}
