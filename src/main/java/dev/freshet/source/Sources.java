package dev.freshet.source;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableChange;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.mirror.MirrorWriters;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.Polls;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.order.Progress;
import dev.freshet.source.postgres.SourceConnection;
import dev.freshet.source.postgres.SourceLookup;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.ErrorPolicy;
import dev.freshet.source.state.ShardHistory;
import dev.freshet.source.state.Slots;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.WantedKeys;
import dev.freshet.source.state.Watches;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** The configured sources: starts and stops them, and makes the tables that they declare. */
@Component
public final class Sources implements SmartLifecycle {
    private static final Pattern NAME = Pattern.compile("[\\w.-]{1,100}");

    /** The sources of the configuration, by name. */
    public record Configured(Map<String, SourceOptions> sources) {}

    private final Configured configured;
    private final Pipelines starter;
    private final SourceStates states;
    private final Spill spill;
    private final Mirrors mirrors;
    private final MirrorWriters writers;
    private final Locks locks;
    private final Slots slots;
    private final ShardHistory shards;
    private final Database database;
    private final Map<String, Pipeline> pipelines = new ConcurrentSkipListMap<>();

    Sources(
            Configured configured,
            Pipelines starter,
            SourceStates states,
            Spill spill,
            Mirrors mirrors,
            MirrorWriters writers,
            Locks locks,
            Slots slots,
            ShardHistory shards,
            Database database,
            Polls polls) {
        polls.watch(
                "concat(%s, %s, %s, %s)".formatted(SourceStates.STAMP, Watches.STAMP, Copies.STAMP, WantedKeys.STAMP),
                Duration.ofMillis(100),
                () -> all().forEach(Pipeline::wake));
        this.slots = slots;
        this.configured = configured;
        this.starter = starter;
        this.states = states;
        this.spill = spill;
        this.mirrors = mirrors;
        this.writers = writers;
        this.locks = locks;
        this.shards = shards;
        this.database = database;
    }

    @Override
    public void start() {
        configured.sources().forEach(this::add);
        slots.all().stream()
                .filter(id ->
                        all().stream().noneMatch(pipeline -> pipeline.source.id() == id && pipeline.source.readsSlot()))
                .forEach(id -> slots.of(id)
                        .ifPresent(slot -> LoggerFactory.getLogger(Sources.class)
                                .warn(
                                        "The source {} no longer reads its replication slot, which keeps its WAL. {}",
                                        states.nameOf(id),
                                        slot.removal())));
    }

    /** Starts one more source on this replica. */
    public void add(String name, SourceOptions options) {
        Source source;
        try {
            if (!NAME.matcher(name).matches()) {
                throw new IllegalArgumentException(
                        "a source's name has only letters, digits, dots, hyphens and underscores");
            }
            options.check();
            source = Source.of(states.register(name, options, id -> spill.holdsMoreThan(id, 0)), name, options);
        } catch (IllegalArgumentException | FreshetException error) {
            throw new IllegalArgumentException("freshet.sources." + name + ": " + error.getMessage(), error);
        }
        declareTables(source);
        warnOfOtherShards(source);
        pipelines.put(name, starter.start(source));
    }

    /** Stops a source on this replica. What it has stored stays. */
    public void remove(String name) {
        Pipeline.stop(Stream.ofNullable(pipelines.remove(name)).toList());
    }

    @Override
    public void stop() {
        Pipeline.stop(pipelines.values());
        pipelines.clear();
    }

    @Override
    public boolean isRunning() {
        return !pipelines.isEmpty();
    }

    /** Starts before the web server and stops after it, so that a request always finds its source. */
    @Override
    public int getPhase() {
        return 1;
    }

    /** For each source with a connection. */
    public List<SourceLookup> lookups() {
        return all().stream()
                .flatMap(pipeline -> Stream.ofNullable(pipeline.connection))
                .map(SourceConnection::lookup)
                .toList();
    }

    Collection<Pipeline> all() {
        return pipelines.values();
    }

    Pipeline named(String name) {
        return Optional.ofNullable(pipelines.get(name))
                .orElseThrow(() -> new FreshetException(
                        ErrorCode.NOT_FOUND,
                        "There is no source " + name + ". The sources are " + pipelines.keySet() + "."));
    }

    /** With a connection, such a table is loaded instead. */
    private void warnOfOtherShards(Source source) {
        database.transaction(() -> {
            List<String> changed = shards.changed(source);
            if (!changed.isEmpty() && !source.isConnected()) {
                mirrors.lockSource(source.id());
                MirrorWriter writer =
                        writers.open(source.id(), source.format(), source.declarations(), source.shards());
                writer.mirrors().stream()
                        .filter(mirror -> changed.contains(mirror.name().toString())
                                && (!writer.isEmpty(mirror)
                                        || states.of(source).progress().reached() != null))
                        .forEach(mirror -> writer.doubt(mirror, DoubtCode.OTHER_SHARD.of()));
            }
        });
    }

    /** Once each: a table that the stream has dropped since does not come back. What cannot be made halts the source. */
    void declareTables(Source source) {
        // With a connection, the catalog says what the tables are.
        if (source.declarations().isEmpty() || source.isConnected()) {
            return;
        }
        try {
            locks.patiently(() -> {
                mirrors.lockSource(source.id());
                SourceStates.State state = states.of(source);
                if (state.detached()) {
                    return false;
                }
                Progress progress = state.progress();

                MirrorWriter writer =
                        writers.open(source.id(), source.format(), source.declarations(), source.shards());
                source.declarations().forEach((table, declared) -> {
                    boolean exists = writer.mirrors().stream()
                            .anyMatch(mirror -> mirror.name().equals(table));
                    if (exists || (declared.isWhole() && progress.declare(table))) {
                        writer.apply(
                                new TableChange.CreateTable(table, declared.definition(), declared.partitions(), true)
                                        .with(declared.foreignKeys()),
                                mirror -> false);
                        writer.dropColumns(table, source.tables().skippedIn(table));
                    }
                });
                states.save(source, progress);
                return true;
            });
        } catch (RuntimeException error) {
            if (!ErrorPolicy.isRecordsFault(error)) {
                throw error;
            }
            states.halt(source, ErrorPolicy.halt(error, ErrorCode.CANNOT_APPLY, null, null, null));
        }
    }
}
