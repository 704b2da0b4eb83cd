package dev.freshet.control.report;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.capture.CaptureReport;
import dev.freshet.source.report.SourceReport;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Gauges of sources, tables in place and views. */
@Component
final class StateMetrics {
    private static final Duration TRUSTED = Duration.ofMinutes(1);

    private final MeterRegistry meters;
    private final Map<String, MultiGauge> gauges = new HashMap<>();
    private volatile long readAt = System.nanoTime() - TRUSTED.toNanos();

    StateMetrics(MeterRegistry meters) {
        this.meters = meters;
        // Worked out at the scrape, since the reader may hang on a database that is away.
        Gauge.builder("freshet.database.up", () -> System.nanoTime() - readAt < TRUSTED.toNanos() ? 1 : 0)
                .register(meters);
    }

    synchronized void show(List<ViewReport> views, List<SourceReport> sources, List<CaptureReport> tables) {
        Map<String, List<MultiGauge.Row<?>>> rows = new HashMap<>();
        Gauges found = (name, tags, value) -> {
            if (value != null) {
                rows.computeIfAbsent(name, same -> new ArrayList<>()).add(MultiGauge.Row.of(tags, value));
            }
        };
        views.forEach(view -> add(view, found));
        sources.forEach(source -> add(source, found));
        tables.forEach(table -> add(table, found));
        rows.keySet()
                .forEach(name -> gauges.computeIfAbsent(
                        name, same -> MultiGauge.builder(name).register(meters)));
        gauges.forEach((name, gauge) -> gauge.register(rows.getOrDefault(name, List.of()), true));
        readAt = System.nanoTime();
    }

    /** What cannot be read is left out, rather than shown as it last was. */
    synchronized void clear() {
        gauges.values().forEach(gauge -> gauge.register(List.of(), true));
    }

    private static void add(SourceReport source, Gauges found) {
        Tags tags = Tags.of("source", source.name());
        found.add("freshet.source.lag.records", tags, source.lag());
        found.add("freshet.source.retained.bytes", tags, source.retainedBytes());
        found.add("freshet.source.spilled.events", tags, source.spilled());
        found.add("freshet.source.dead.letters", tags, source.deadLetters());
        found.add("freshet.source.retrying", tags, source.retrying() == null ? 0 : 1);
        // It loses digits, and serves to see that the position moves.
        found.add("freshet.source.published", tags, Double.valueOf(requireNonNullElse(source.published(), "0")));
        found.add("freshet.source.waiting", tags, source.waitingFor() == null ? 0 : 1);
        found.add("freshet.source.age.seconds", tags, seconds(source.ageMillis()));
        for (SourceReport.Table table : source.tables()) {
            Tags own = tags.and("table", table.name());
            found.add("freshet.table.differences", own, table.differences());
            found.add(
                    "freshet.table.verified.seconds",
                    own,
                    table.verifiedAt() == null
                            ? null
                            : Long.valueOf(table.verifiedAt().getEpochSecond()));
            found.add(
                    "freshet.table.copied.rows",
                    own,
                    table.progress() != null
                            ? Long.valueOf(table.progress().rows())
                            : source.connected() ? Long.valueOf(0) : null);
        }
        for (SourceReport.State state : SourceReport.State.values()) {
            found.add("freshet.source.state", tags.and("state", state.name()), source.state() == state ? 1 : 0);
        }
    }

    private static void add(CaptureReport table, Gauges found) {
        Tags tags = Tags.of("table", table.name());
        found.add("freshet.table.log.bytes", tags, table.logBytes());
        found.add("freshet.table.log.limit.bytes", tags, table.logLimitBytes());
    }

    private static void add(ViewReport view, Gauges found) {
        Tags tags = Tags.of("view", view.name());
        Tags triggered = tags.and(
                "trigger", view.paused() ? "PAUSED" : view.options().trigger().name());
        found.add("freshet.view.staleness.seconds", triggered, seconds(view.stalenessMillis()));
        found.add("freshet.view.age.seconds", triggered, seconds(view.ageMillis()));
        found.add("freshet.view.topic.lag.seconds", tags, seconds(view.topicLagMillis()));
        found.add("freshet.view.caveats", tags, view.caveats().size());
        found.add("freshet.view.pending.changes", tags, view.pendingChanges());
        found.add("freshet.view.barriers", tags, view.barriers());
        found.add("freshet.view.stale.partitions", tags, view.stalePartitions().size());
        found.add("freshet.view.warnings", tags, view.warnings().size());
        for (ViewReport.State state : ViewReport.State.values()) {
            found.add("freshet.view.state", tags.and("state", state.name()), view.state() == state ? 1 : 0);
        }
    }

    private static @Nullable Double seconds(@Nullable Long millis) {
        return millis == null ? null : millis / 1000.0;
    }

    private interface Gauges {
        void add(String name, Tags tags, @Nullable Number value);
    }
}
