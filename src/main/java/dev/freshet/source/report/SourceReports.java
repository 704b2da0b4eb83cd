package dev.freshet.source.report;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Dependence;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableDoubt;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.RunningSource;
import dev.freshet.source.Sources;
import dev.freshet.source.config.Source;
import dev.freshet.source.parts.ChangeStream;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.publish.SourceTables;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.Backfill;
import dev.freshet.source.state.BackfillState.Scan;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.StoredDoubts;
import dev.freshet.view.partition.PartitionReport;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Tells how each source stands, and what the views that read its tables must warn of. */
@Component
@RequiredArgsConstructor
public final class SourceReports {

    private final Sources sources;
    private final Database database;
    private final SourceStates states;
    private final Mirrors mirrors;
    private final Spill spill;
    private final DeadLetters deadLetters;
    private final Backfills backfills;
    private final StoredDoubts doubts;
    private final Clock clock;
    private final StallTimes stalls;

    /** Builds the report of each source that runs on this replica. */
    public List<SourceReport> all() {
        return sources.all().stream().map(running -> report(running, false)).toList();
    }

    /** Builds the report of one source, with the text of the record that has halted it. */
    public SourceReport named(String name) {
        return report(sources.named(name), true);
    }

    /** Lists the newest dead letters of a source, or those before an id. */
    public List<DeadLetters.Letter> deadLetters(String name, @Nullable Long before) {
        return deadLetters.list(sources.named(name).source, requireNonNullElse(before, Long.MAX_VALUE));
    }

    /** Returns, for each mirror, what its views warn of besides its doubts. */
    public Map<TableName, List<String>> viewWarningsByMirror() {
        Map<TableName, List<String>> warnings = new HashMap<>();
        mirrors.all()
                .forEach(mirror -> warnings.put(
                        mirror.name(),
                        List.of("The source of " + mirror.name() + " is no longer in the configuration.")));
        for (RunningSource running : sources.all()) {
            SourceStatus status = readStatus(running);
            status.tables().forEach(mirror -> warnings.put(mirror.name(), status.warningsForViews(mirror)));
        }
        return warnings;
    }

    private SourceStatus readStatus(RunningSource running) {
        Source source = running.source;
        SourceStates.State state = states.of(source);
        List<Mirror> own = mirrors.ofSource(source.id());
        return new SourceStatus(
                source,
                state,
                own,
                deadLetters.countOpenByTable(source.id()),
                running.part(ChangeStream.class).status(state),
                running.part(SourceTables.class).status(state.progress(), own));
    }

    /** Builds a source's report. The stream's end is asked for before the snapshot, so when both counts are 0, nothing is on its way. */
    private SourceReport report(RunningSource running, boolean withRecord) {
        Source source = running.source;
        ChangeStream stream = running.part(ChangeStream.class);
        Supplier<ChangeStream.Lag> measured = stream.measureLag();
        return database.inTransaction(() -> {
            database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
            ChangeStream.Lag lag = measured.get();
            boolean reachable = lag.unreachable() == null;
            long spilled = spill.count(source);
            SourceStatus status = readStatus(running);
            SourceStates.State state = status.stored();
            Halt halt = state.halt();
            Instant asOf = status.asOf();
            Map<TableName, List<TableDoubt>> doubted = doubts.ofSource(source.id());
            Map<ChangeLog, Backfill> ofMirrors = backfills.of(source.id());
            return new SourceReport(
                    source.name(),
                    requireNonNull(source.options().format()).label(),
                    source.schemaOrigin().canBackfill(),
                    status.state(),
                    lag.records(),
                    status.stream().retainedBytes(),
                    spilled,
                    stalls.stalledFor(source, spilled, state.progress().published())
                            .toMillis(),
                    halt == null ? null : halt.message(),
                    halt == null ? null : halt.code(),
                    halt == null ? null : halt.place(),
                    withRecord && reachable && halt != null && halt.place() != null
                            ? deadLetters.fetchForDisplay(source, halt.place())
                            : null,
                    Optional.ofNullable(lag.unreachable())
                            .or(running::failure)
                            .orElse(status.ofTables().failure()),
                    spilled == 0 || !reachable || !state.reads()
                            ? null
                            : running.part(Publisher.class)
                                    .waitingFor()
                                    .or(() -> stream.waitingFor(state.progress()))
                                    .orElse(null),
                    state.progress().published() == null
                            ? null
                            : Long.toString(state.progress().published().value()),
                    asOf,
                    asOf == null || !source.keepsTime(state.progress())
                            ? null
                            : Long.valueOf(Math.max(
                                    0, Duration.between(asOf, clock.instant()).toMillis())),
                    status.letters().values().stream()
                            .mapToLong(Long::longValue)
                            .sum(),
                    status.warnings(),
                    status.caveats(),
                    status.tables().stream()
                            .map(mirror -> tableReport(
                                    mirror,
                                    ofMirrors.getOrDefault(mirror.log(), Backfill.NONE),
                                    status,
                                    doubted.getOrDefault(mirror.name(), List.of())))
                            .toList());
        });
    }

    private static SourceReport.Table tableReport(
            Mirror mirror, Backfill backfill, SourceStatus status, List<TableDoubt> doubts) {
        // What only some queries depend on says nothing of the table, unless it is of a column.
        List<TableDoubt> own = Stream.concat(doubts.stream(), status.deadLetterDoubt(mirror))
                .filter(doubt -> !doubt.code().isOfSource())
                .filter(doubt -> doubt.column() != null || doubt.code().concerns() == Dependence.VALUES)
                .filter(doubt -> doubt.code() != DoubtCode.IGNORES_CASE)
                .toList();
        TableDefinition definition = mirror.definition();
        Backfill.Verified verified = backfill.verified();
        Scan run = backfill.scan();
        return new SourceReport.Table(
                mirror.name().toString(),
                definition.columns().stream()
                        .map(column -> new SourceReport.Column(
                                column.name(), column.typed().type().name().replaceAll("\"([a-z_][a-z0-9_]*)\"", "$1")))
                        .toList(),
                definition.key(),
                definition.partitionColumns(),
                mirror.partitions().stream().map(PartitionReport::of).toList(),
                own.stream().map(TableDoubt::sentence).toList(),
                own.stream()
                        .filter(doubt -> doubt.code().effect() == DoubtCode.Effect.CAVEAT)
                        .map(TableDoubt::sentence)
                        .toList(),
                verified == null ? null : Instant.ofEpochMilli(verified.at()),
                verified == null ? null : Long.valueOf(verified.found().total()),
                verified == null ? null : new SourceReport.Findings(verified.found(), verified.repaired()),
                !backfill.isPending()
                        ? null
                        : new SourceReport.CopyProgress(
                                backfill.isLoading()
                                        ? SourceReport.CopyProgress.Kind.LOAD
                                        : SourceReport.CopyProgress.Kind.VERIFY,
                                backfill.isLoading()
                                        ? requireNonNullElse(backfill.loadCause(), "A view needs a further column")
                                        : null,
                                run == null ? 0 : run.rows(),
                                run == null ? null : Long.valueOf(Math.max(run.rows(), run.estimate())),
                                backfill.trouble() == null
                                        ? null
                                        : backfill.trouble().cause()));
    }
}
