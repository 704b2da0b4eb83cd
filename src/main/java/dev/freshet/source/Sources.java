package dev.freshet.source;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Polls;
import dev.freshet.runtime.Liveness;
import dev.freshet.source.catalog.SourceLookup;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.parts.StreamCleanup;
import dev.freshet.source.publish.SourceTables;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.ShardHistory;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.WantedKeys;
import jakarta.annotation.PostConstruct;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** The configured sources: starts them, stops them and finds them by name. */
@Component
@RequiredArgsConstructor
public final class Sources implements SmartLifecycle {
    private static final Pattern NAME = Pattern.compile("[\\w.-]{1,100}");

    /** The sources of the configuration, by name. */
    public record Configured(Map<String, SourceOptions> sources) {}

    private final Configured configured;
    private final BeanFactory service;
    private final SourceStates states;
    private final Spill spill;
    private final ShardHistory shards;
    private final Database database;
    private final Polls polls;
    private final List<StreamCleanup> cleanups;
    private final Liveness liveness;
    private final Map<String, RunningSource> running = new ConcurrentSkipListMap<>();

    /** Has the polling statement report what other replicas and the application have done. */
    @PostConstruct
    void watchForChanges() {
        polls.watch(
                "concat(%s, %s, %s, %s)"
                        .formatted(SourceStates.STAMP, CatalogWatches.STAMP, Backfills.STAMP, WantedKeys.STAMP),
                Duration.ofMillis(100),
                () -> all().forEach(RunningSource::wake));
    }

    @Override
    public void start() {
        configured.sources().forEach(this::add);
        cleanups.forEach(cleanup -> cleanup.warnOfLeftovers(definitions()));
    }

    /** Checks a source's options, registers it, and starts it on this replica. */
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
        RunningSource added = new RunningSource(source, service);
        SourceTables tables = added.part(SourceTables.class);
        tables.createDeclared();
        database.transaction(() -> tables.start(shards.storeAndListChanged(source)));
        added.start(liveness);
        running.put(name, added);
    }

    /** Stops a source on this replica. What it has stored stays. */
    public void remove(String name) {
        RunningSource.stop(Stream.ofNullable(running.remove(name)).toList());
    }

    @Override
    public void stop() {
        RunningSource.stop(all());
        running.clear();
    }

    @Override
    public boolean isRunning() {
        return !running.isEmpty();
    }

    /** Starts before the web server and stops after it, so that a request always finds its source. */
    @Override
    public int getPhase() {
        return 1;
    }

    /** Returns, for each source with a connection, the means to look names up in its catalog. */
    public List<SourceLookup> lookups() {
        return all().stream()
                .flatMap(each -> each.findPart(SourceLookup.class).stream())
                .toList();
    }

    /** Returns the sources that run on this replica, in the order of their names. */
    public Collection<RunningSource> all() {
        return running.values();
    }

    /** Returns the running source with this name, or throws an error that lists the names. */
    public RunningSource named(String name) {
        return Optional.ofNullable(running.get(name))
                .orElseThrow(() -> ErrorCode.NOT_FOUND.error(
                        "There is no source " + name + ". The sources are " + running.keySet() + "."));
    }

    /** Returns the configuration of each running source. */
    List<Source> definitions() {
        return all().stream().map(each -> each.source).toList();
    }
}
