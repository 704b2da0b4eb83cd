package dev.freshet.source;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.FreshetException;
import dev.freshet.event.TableDefinition;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.WireFormat;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.order.Cursor;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.StoredFacts;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import dev.freshet.view.partition.PartitionReport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Tells how each source stands, and what the views that read its tables must warn of. */
@Component
public final class SourceReports {

    private final Sources sources;
    private final Database database;
    private final SourceStates states;
    private final Mirrors mirrors;
    private final Spill spill;
    private final StoredFacts facts;
    private final DeadLetters deadLetters;
    private final Cursors cursors;
    private final Topics topics;

    SourceReports(
            Sources sources,
            Database database,
            SourceStates states,
            Mirrors mirrors,
            Spill spill,
            StoredFacts facts,
            DeadLetters deadLetters,
            Cursors cursors,
            Topics topics) {
        this.sources = sources;
        this.database = database;
        this.states = states;
        this.mirrors = mirrors;
        this.spill = spill;
        this.facts = facts;
        this.deadLetters = deadLetters;
        this.cursors = cursors;
        this.topics = topics;
    }

    public List<SourceReport> all() {
        return sources.all().stream().map(pipeline -> report(pipeline, false)).toList();
    }

    public SourceReport named(String name) {
        return report(sources.named(name), true);
    }

    public List<DeadLetters.Letter> deadLetters(String name, @Nullable Long before) {
        return deadLetters.list(sources.named(name).source, requireNonNullElse(before, Long.MAX_VALUE));
    }

    /** For each mirror, every reason why it may not be the source's table as of one commit. */
    public Map<TableName, List<String>> warnings() {
        Map<TableName, List<String>> warnings = new HashMap<>();
        mirrors.all()
                .forEach(mirror -> warnings.put(
                        mirror.name(),
                        List.of("The source of " + mirror.name() + " is no longer in the configuration.")));
        for (Pipeline pipeline : sources.all()) {
            Source source = pipeline.source;
            SourceStates.State stored = states.of(source);
            List<Mirror> tables = mirrors.ofSource(source.id());
            SourceReport.State state = state(source, stored, tables);
            Map<String, Long> letters = deadLetters.open(source.id());
            List<String> shared = new ArrayList<>(warnings(source, stored));
            if (state != SourceReport.State.RUNNING) {
                shared.add("The source %s is %s.".formatted(source.name(), state));
            }
            if (state != SourceReport.State.SNAPSHOTTING && isSnapshotting(source, stored, tables)) {
                shared.add("The source %s has not finished its snapshot.".formatted(source.name()));
            }
            tables.forEach(mirror -> warnings.put(
                    mirror.name(),
                    Stream.concat(
                                    shared.stream(),
                                    warnings(source, mirror, letters).stream()
                                            .map(warning -> mirror.name() + ": " + warning))
                            .toList()));
        }
        return warnings;
    }

    /** The end offsets come first, and cursors and spill from one snapshot: when both counts are 0, nothing is on its way. */
    private SourceReport report(Pipeline pipeline, boolean detailed) {
        Source source = pipeline.source;
        Map<KafkaPartition, Long> beginnings;
        Map<KafkaPartition, Long> ends;
        String unreachable = null;
        try {
            List<KafkaPartition> partitions = topics.partitions(source);
            beginnings = topics.beginnings(partitions);
            ends = topics.ends(partitions);
        } catch (FreshetException error) {
            beginnings = Map.of();
            ends = Map.of();
            unreachable = error.getMessage();
        }
        return report(pipeline, beginnings, ends, unreachable, detailed && unreachable == null);
    }

    private SourceReport report(
            Pipeline pipeline,
            Map<KafkaPartition, Long> beginnings,
            Map<KafkaPartition, Long> ends,
            @Nullable String unreachable,
            boolean withRecord) {
        Source source = pipeline.source;
        return database.inTransaction(() -> {
            database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
            Map<KafkaPartition, Cursor> stored = cursors.of(source);
            long lag = 0;
            for (Map.Entry<KafkaPartition, Long> end : ends.entrySet()) {
                Cursor cursor = stored.get(end.getKey());
                lag += Math.max(
                        0,
                        end.getValue()
                                - (cursor == null ? beginnings.getOrDefault(end.getKey(), 0L) : cursor.nextOffset()));
            }
            long spilled = spill.count(source);
            SourceStates.State state = states.of(source);
            Halt halt = state.halt();
            List<Mirror> tables = mirrors.ofSource(source.id());
            Map<String, Long> letters = deadLetters.open(source.id());
            return new SourceReport(
                    source.name(),
                    requireNonNull(source.options().format()).label(),
                    state(source, state, tables),
                    unreachable == null ? Long.valueOf(lag) : null,
                    spilled,
                    halt == null ? null : halt.message(),
                    halt == null ? null : halt.code(),
                    halt == null ? null : halt.place(),
                    withRecord && halt != null && halt.place() != null ? deadLetters.peek(source, halt.place()) : null,
                    unreachable == null ? pipeline.failure() : unreachable,
                    spilled == 0 || unreachable != null || !state.reads()
                            ? null
                            : pipeline.publisher
                                    .waitingFor()
                                    .or(() -> pipeline.source
                                            .ordering()
                                            .waitingFor(state.progress(), facts.of(pipeline.source)))
                                    .orElse(null),
                    state.progress().published() == null
                            ? null
                            : Long.toString(state.progress().published().value()),
                    letters.values().stream().mapToLong(Long::longValue).sum(),
                    warnings(source, state),
                    tables.stream()
                            .map(mirror -> table(mirror, warnings(source, mirror, letters)))
                            .toList());
        });
    }

    private static SourceReport.State state(Source source, SourceStates.State state, List<Mirror> tables) {
        if (state.halt() != null) {
            return SourceReport.State.HALTED;
        }
        return state.paused()
                ? SourceReport.State.PAUSED
                : isSnapshotting(source, state, tables) ? SourceReport.State.SNAPSHOTTING : SourceReport.State.RUNNING;
    }

    private static boolean isSnapshotting(Source source, SourceStates.State state, List<Mirror> tables) {
        return state.progress().isSnapshotting()
                || (source.options().hasCommitPositions()
                        && tables.stream()
                                .anyMatch(mirror -> mirror.loadedAt() != null
                                        && mirror.loadedAt()
                                                .isAfter(state.progress().published())));
    }

    private static List<String> warnings(Source source, SourceStates.State state) {
        List<String> warnings = new ArrayList<>(state.progress().notes().warnings());
        if (state.detached()) {
            warnings.add("The source " + source.name()
                    + " is detached. Take it out of the configuration, or resume it to read its topics anew.");
        }
        if (!source.options().hasCommitPositions() && source.options().format() != WireFormat.FRESHET_JSON) {
            warnings.add(
                    "The source " + source.name()
                            + " marks no transactions, so a view may show part of one, and nothing orders its Kafka partitions.");
        }
        return warnings;
    }

    private static List<String> warnings(Source source, Mirror mirror, Map<String, Long> letters) {
        List<String> warnings = new ArrayList<>(mirror.warnings());
        if (mirror.definition().key().isEmpty() && !source.options().hasCommitPositions()) {
            warnings.add(
                    "The table has no key and its stream no commit positions, so a producer's replay would double rows.");
        }
        long skipped = Stream.concat(
                        Stream.of("", mirror.name().toString()),
                        mirror.partitions().stream().map(partition -> String.valueOf(partition.leaf())))
                .distinct()
                .mapToLong(name -> letters.getOrDefault(name, 0L))
                .sum();
        if (skipped > 0) {
            warnings.add(
                    skipped + " skipped records (dead letters) may have changed the table, so its rows may be wrong.");
        }
        return warnings;
    }

    private static SourceReport.Table table(Mirror mirror, List<String> warnings) {
        TableDefinition definition = mirror.definition();
        return new SourceReport.Table(
                mirror.name().toString(),
                definition.columns().stream()
                        .map(column -> new SourceReport.Column(column.name(), column.type()))
                        .toList(),
                definition.key(),
                definition.partitionColumns(),
                mirror.partitions().stream().map(PartitionReport::of).toList(),
                warnings);
    }
}
