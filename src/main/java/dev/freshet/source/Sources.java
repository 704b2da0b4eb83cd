package dev.freshet.source;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Signal;
import dev.freshet.event.TableChange;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.kafka.Consumers;
import dev.freshet.source.kafka.Intake;
import dev.freshet.source.kafka.KafkaCursor;
import dev.freshet.source.order.Progress;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.state.ErrorPolicy;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** The configured sources: starts and stops them, and makes the tables that they declare. */
@Component
public final class Sources implements SmartLifecycle {
    private static final Pattern NAME = Pattern.compile("[\\w.-]{1,100}");
    private static final Duration POLL = Duration.ofMillis(10);

    /** The sources of the configuration, by name. */
    public record Configured(Map<String, SourceOptions> sources) {}

    private final Configured configured;
    private final Intake.Services intake;
    private final Publisher.Services publishing;
    private final Consumers consumers;
    private final Map<String, Pipeline> pipelines = new ConcurrentSkipListMap<>();

    Sources(Configured configured, Intake.Services intake, Publisher.Services publishing, Consumers consumers) {
        this.configured = configured;
        this.intake = intake;
        this.publishing = publishing;
        this.consumers = consumers;
    }

    @Override
    public void start() {
        configured.sources().forEach(this::add);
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
            source = Source.of(intake.states().register(name, options), name, options);
        } catch (IllegalArgumentException | FreshetException error) {
            throw new IllegalArgumentException("freshet.sources." + name + ": " + error.getMessage(), error);
        }
        declareTables(source);
        Pipeline pipeline = new Pipeline(source, intake, publishing, consumers);
        pipelines.put(name, pipeline);
        pipeline.start();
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

    /** Waits until all that is now in the topics of these tables' sources is stored, and published where it is complete. */
    public void catchUp(Collection<TableName> tables) {
        Set<Integer> feeding = tables.stream()
                .flatMap(table -> publishing.mirrors().find(table).stream())
                .map(Mirror::sourceId)
                .collect(Collectors.toSet());
        // A table that has been dropped may be about to come back, from any source.
        boolean missing = tables.stream()
                .anyMatch(table -> !table.schema().equals(TableName.VIEWS)
                        && publishing.mirrors().find(table).isEmpty());
        pipelines.values().stream()
                .filter(pipeline -> feeding.contains(pipeline.source.id())
                        || (missing && intake.states().of(pipeline.source).reads()))
                .forEach(this::catchUp);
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

    /** Once each: a table that the stream has dropped since does not come back. What cannot be made halts the source. */
    void declareTables(Source source) {
        if (source.declarations().isEmpty()) {
            return;
        }
        try {
            publishing.locks().patiently(() -> {
                publishing.mirrors().lockSource(source.id());
                SourceStates.State state = intake.states().of(source);
                if (state.detached()) {
                    return false;
                }
                Progress progress = state.progress();
                Set<String> made = new TreeSet<>(progress.notes().declared());
                MirrorWriter writer = publishing.writers().open(source.id(), source.format(), source.declarations());
                source.declarations().forEach((table, declared) -> {
                    boolean exists = writer.mirrors().stream()
                            .anyMatch(mirror -> mirror.name().equals(table));
                    if (exists || (declared.isWhole() && made.add(table.toString()))) {
                        writer.apply(
                                new TableChange.CreateTable(table, declared.definition(), declared.partitions(), true),
                                null);
                        writer.dropColumns(table, source.tables().skippedIn(table));
                    }
                });
                intake.states().save(source, progress.withDeclared(List.copyOf(made)));
                return true;
            });
        } catch (RuntimeException error) {
            if (!ErrorPolicy.isRecordsFault(error)) {
                throw error;
            }
            intake.states().halt(source, ErrorPolicy.halt(error, ErrorCode.CANNOT_APPLY, null, null, null));
        }
    }

    private void catchUp(Pipeline pipeline) {
        Source source = pipeline.source;
        Map<TopicPartition, Long> ends = intake.topics().filledEnds(source);
        while (true) {
            long seen = pipeline.stored.count();
            Map<TopicPartition, KafkaCursor> cursors = intake.cursors().of(source);
            if (ends.entrySet().stream()
                    .allMatch(end -> cursors.containsKey(end.getKey())
                            && requireNonNull(cursors.get(end.getKey())).nextOffset() >= end.getValue())) {
                break;
            }
            refuseStopped(source, SourceStates.State::reads);
            pipeline.stored.await(seen, POLL.multipliedBy(5));
        }
        // Under steady load there is always more. What was there at the start is through once as many events have been.
        long held = publishing.database().number("SELECT count(*) FROM freshet.spill WHERE source_id = " + source.id());
        Publisher.Result result;
        do {
            result = pipeline.publisher.publish(true);
            held -= result.events();
            if (!result.more() && result.waiting()) {
                Signal.sleep(POLL);
            }
        } while ((result.more() || result.waiting()) && (held > 0 || result.events() == 0));
        if (held > 0) {
            refuseStopped(
                    source,
                    state -> state.publishes()
                            || !publishing
                                    .database()
                                    .exists("SELECT FROM freshet.spill WHERE source_id = " + source.id()));
        }
    }

    private void refuseStopped(Source source, Predicate<SourceStates.State> going) {
        SourceStates.State state = intake.states().of(source);
        if (!going.test(state)) {
            throw new FreshetException(
                    ErrorCode.CONFLICT,
                    "The source %s is %s, so it cannot catch up. Resume it, or refresh without catchUp.%s"
                            .formatted(
                                    source.name(),
                                    state.halt() == null ? "paused" : "halted",
                                    state.halt() == null
                                            ? ""
                                            : " " + state.halt().message()));
        }
    }
}
