package dev.freshet.source.postgres;

import dev.freshet.Liveness;
import dev.freshet.Loop;
import dev.freshet.Signal;
import dev.freshet.mirror.MirrorWriters;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.Watches;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import org.slf4j.MDC;
import org.springframework.stereotype.Component;

/** Puts together and starts what works with a source's database. */
@Component
public final class SourceConnections {
    private static final Duration IDLE = Duration.ofMillis(500);

    private final Database database;
    private final Locks locks;
    private final Mirrors mirrors;
    private final MirrorWriters writers;
    private final SourceStates states;
    private final Copies copies;
    private final Watches watches;
    private final Cursors cursors;
    private final Topics topics;
    private final CopySteps steps;
    private final CopyRuns runs;
    private final DueCopies due;
    private final Liveness liveness;

    SourceConnections(
            Database database,
            Locks locks,
            Mirrors mirrors,
            MirrorWriters writers,
            SourceStates states,
            Copies copies,
            Watches watches,
            Cursors cursors,
            Topics topics,
            CopySteps steps,
            CopyRuns runs,
            DueCopies due,
            Liveness liveness) {
        this.database = database;
        this.locks = locks;
        this.mirrors = mirrors;
        this.writers = writers;
        this.states = states;
        this.copies = copies;
        this.watches = watches;
        this.cursors = cursors;
        this.topics = topics;
        this.steps = steps;
        this.runs = runs;
        this.due = due;
        this.liveness = liveness;
    }

    /** The signal is raised whenever this replica has published something. */
    public SourceConnection start(Source source, Signal published) {
        watches.register(source);
        SourceDatabase remote = new SourceDatabase(source);
        Marking marking = new Marking(source, remote, states, cursors, topics, published, due);
        CatalogFollower catalog =
                new CatalogFollower(source, remote, marking, database, locks, mirrors, writers, copies, watches);
        BiFunction<String, BooleanSupplier, Loop> leased =
                (name, step) -> new Loop(name + "-" + source.name(), IDLE, watches.signal(source), () -> {
                            try (MDC.MDCCloseable ignored = MDC.putCloseable("source", source.name())) {
                                return states.of(source).reads() && watches.lease(source) && step.getAsBoolean();
                            }
                        })
                        .start(liveness);
        return new SourceConnection(
                remote,
                marking,
                List.of(
                        leased.apply("watcher", new Watcher(source, remote, catalog, marking, watches, due)::step),
                        leased.apply("copier", new Copier(source, remote, catalog, marking, steps, runs)::step)),
                () -> watches.giveUp(source));
    }
}
