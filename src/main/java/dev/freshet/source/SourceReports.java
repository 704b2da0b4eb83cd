package dev.freshet.source;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.FreshetException;
import dev.freshet.event.Dependence;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableDoubt;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.order.Cursor;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.StoredFacts;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.Copy;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.Slots;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.StoredDoubts;
import dev.freshet.source.state.Watches;
import dev.freshet.view.partition.PartitionReport;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
    private final Copies copies;
    private final StoredDoubts doubts;
    private final Watches watches;
    private final Clock clock;
    private final Slots slots;
    private final Stalls stalls;

    SourceReports(
            Sources sources,
            Database database,
            SourceStates states,
            Mirrors mirrors,
            Spill spill,
            StoredFacts facts,
            DeadLetters deadLetters,
            Cursors cursors,
            Topics topics,
            Copies copies,
            StoredDoubts doubts,
            Watches watches,
            Clock clock,
            Slots slots,
            Stalls stalls) {
        this.slots = slots;
        this.sources = sources;
        this.database = database;
        this.states = states;
        this.mirrors = mirrors;
        this.spill = spill;
        this.facts = facts;
        this.deadLetters = deadLetters;
        this.cursors = cursors;
        this.topics = topics;
        this.copies = copies;
        this.doubts = doubts;
        this.watches = watches;
        this.clock = clock;
        this.stalls = stalls;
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

    /** For each mirror, what its views warn of besides its doubts. */
    public Map<TableName, List<String>> warnings() {
        Map<TableName, List<String>> warnings = new HashMap<>();
        mirrors.all()
                .forEach(mirror -> warnings.put(
                        mirror.name(),
                        List.of("The source of " + mirror.name() + " is no longer in the configuration.")));
        for (Pipeline pipeline : sources.all()) {
            SourceStanding standing = standing(pipeline.source);
            standing.tables().forEach(mirror -> warnings.put(mirror.name(), standing.forViews(mirror)));
        }
        return warnings;
    }

    private SourceStanding standing(Source source) {

        return new SourceStanding(
                source,
                states.of(source),
                mirrors.ofSource(source.id()),
                deadLetters.open(source.id()),
                copies.of(source.id()),
                source.isConnected() ? watches.of(source) : null,
                source.readsSlot() ? slots.of(source.id()).orElse(null) : null);
    }

    /** The end offsets come first, and cursors and spill from one snapshot: when both counts are 0, nothing is on its way. */
    private SourceReport report(Pipeline pipeline, boolean detailed) {
        Source source = pipeline.source;
        Map<KafkaPartition, Long> beginnings;
        Map<KafkaPartition, Long> ends;
        String unreachable = source.readsSlot() ? null : topics.outage().orElse(null);
        try {
            List<KafkaPartition> partitions = unreachable == null ? topics.partitions(source) : List.of();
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
            SourceStanding standing = standing(source);
            SourceStates.State state = standing.stored();
            Halt halt = state.halt();
            Instant asOf = standing.asOf();
            Map<TableName, List<TableDoubt>> doubted = doubts.ofSource(source.id());
            return new SourceReport(
                    source.name(),
                    requireNonNull(source.options().format()).label(),
                    source.isConnected(),
                    standing.state(),
                    unreachable == null && !source.readsSlot() ? Long.valueOf(lag) : null,
                    standing.slot() == null ? null : standing.slot().retainedBytes(),
                    spilled,
                    stalls.of(source, spilled, state.progress().published()).toMillis(),
                    halt == null ? null : halt.message(),
                    halt == null ? null : halt.code(),
                    halt == null ? null : halt.place(),
                    withRecord && halt != null && halt.place() != null ? deadLetters.peek(source, halt.place()) : null,
                    Stream.of(
                                    unreachable,
                                    pipeline.failure(),
                                    standing.watch() == null
                                            ? null
                                            : standing.watch().failure())
                            .filter(Objects::nonNull)
                            .findFirst()
                            .orElse(null),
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
                    asOf,
                    asOf == null || !source.keepsTime(state.progress())
                            ? null
                            : Long.valueOf(Math.max(
                                    0, Duration.between(asOf, clock.instant()).toMillis())),
                    standing.letters().values().stream()
                            .mapToLong(Long::longValue)
                            .sum(),
                    standing.warnings(),
                    standing.caveats(),
                    standing.tables().stream()
                            .map(mirror -> table(mirror, standing, doubted.getOrDefault(mirror.name(), List.of())))
                            .toList());
        });
    }

    private static SourceReport.Table table(Mirror mirror, SourceStanding standing, List<TableDoubt> doubts) {
        Copy copy = standing.copy(mirror);
        // What only some queries depend on says nothing of the table, unless it is of a column.
        List<TableDoubt> own = Stream.concat(doubts.stream(), standing.skipped(mirror))
                .filter(doubt -> !doubt.code().isOfSource())
                .filter(doubt -> doubt.column() != null || doubt.code().concerns() == Dependence.VALUES)
                .filter(doubt -> doubt.code() != DoubtCode.IGNORES_CASE)
                .toList();
        TableDefinition definition = mirror.definition();
        Copy.Verified verified = copy.verified();
        Copy.Run run = copy.run();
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
                !copy.isPending()
                        ? null
                        : new SourceReport.CopyProgress(
                                copy.isLoading()
                                        ? SourceReport.CopyProgress.Kind.LOAD
                                        : SourceReport.CopyProgress.Kind.VERIFY,
                                copy.isLoading()
                                        ? requireNonNullElse(copy.load(), "A view needs a further column")
                                        : null,
                                run == null ? 0 : run.rows(),
                                run == null ? null : Long.valueOf(Math.max(run.rows(), run.estimate())),
                                copy.trouble() == null ? null : copy.trouble().cause()));
    }
}
