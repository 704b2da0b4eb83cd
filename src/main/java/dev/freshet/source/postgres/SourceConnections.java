package dev.freshet.source.postgres;

import static java.util.Objects.requireNonNull;

import dev.freshet.Limits;
import dev.freshet.Liveness;
import dev.freshet.Loop;
import dev.freshet.Signal;
import dev.freshet.mirror.MirrorWriters;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.source.code.CodeWatch;
import dev.freshet.source.config.Source;
import dev.freshet.source.intake.SlotIntake;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.publish.SourceAccess;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.Demands;
import dev.freshet.source.state.Slots;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.Watches;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.slf4j.MDC;
import org.springframework.stereotype.Component;

/** Puts together and starts what works with a source's database. */
@Component
public final class SourceConnections {
    private static final Duration IDLE = Duration.ofMillis(500);
    /** How often a loop runs at least while nothing wakes it. Some loop must renew the lease before that runs out. */
    private static final Duration QUIET = Duration.ofSeconds(3);

    /** For about so long, a table that has lost its replica identity refuses updates. */
    private static final Duration KEEPING = Duration.ofSeconds(1);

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
    private final Slots slots;
    private final SlotIntake intake;
    private final Limits limits;
    private final Demands demands;
    private final CodeWatch code;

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
            Liveness liveness,
            Slots slots,
            SlotIntake intake,
            Limits limits,
            Demands demands,
            CodeWatch code) {
        this.demands = demands;
        this.code = code;
        this.limits = limits;
        this.intake = intake;
        this.slots = slots;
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

    /** A source's threads, and its publisher. */
    public record Started(SourceConnection connection, Publisher publisher) {}

    /** The signal is raised whenever this replica has published something. The function makes a publisher that can ask the source's database. */
    public Started start(Source source, Signal published, Function<SourceAccess, Publisher> publishing) {
        watches.register(source);
        SourceDatabase remote = new SourceDatabase(source);
        ReadTables tables = new ReadTables(source, remote, database, mirrors);
        Marking marking = new Marking(source, remote, states, cursors, topics, published, due, slots);
        SourceAccess access = new PublisherReads(source, remote, marking, code);
        Publisher publisher = publishing.apply(access);
        CatalogFollower catalog = new CatalogFollower(
                source,
                remote,
                marking,
                database,
                locks,
                mirrors,
                writers,
                copies,
                watches,
                tables,
                new MirrorFitting(
                        source, remote, access, marking, database, locks, mirrors, writers, states, copies, watches),
                demands,
                code);
        SourceLookup lookup = new SourceLookup(source, remote, catalog, tables, database);
        UnaryOperator<BooleanSupplier> leased = step ->
                () -> states.of(source).reads() && watches.lease(source) && marking.hasStream() && step.getAsBoolean();
        List<Loop> loops = new ArrayList<>(List.of(
                start(
                        "watcher",
                        source,
                        Collections.min(List.of(
                                QUIET,
                                requireNonNull(source.options().database())
                                        .checkInterval()
                                        .dividedBy(2))),
                        watches.signal(source),
                        leased.apply(new Watcher(source, remote, catalog, marking, watches, due)::step)),
                start(
                        "copier",
                        source,
                        QUIET,
                        watches.signal(source),
                        leased.apply(new Copier(source, remote, catalog, marking, steps, runs)::step))));
        if (!source.readsSlot()) {
            return new Started(
                    new SourceConnection(remote, lookup, marking::stop, loops, () -> watches.giveUp(source)),
                    publisher);
        }
        SlotReader reader = new SlotReader(
                source,
                new SlotOpener(source, remote, tables, slots, intake, limits.silence()),
                intake,
                states,
                watches,
                publisher,
                limits.recordSize().toBytes());
        loops.add(start("reader", source, IDLE, watches.signal(source), reader::step));
        SlotKeeper keeper =
                new SlotKeeper(source, remote, reader, slots, intake, states, watches, limits.retainedWal());
        loops.add(start("keeper", source, KEEPING, new Signal(), keeper::step));
        loops.add(start("shutdown-watch", source, IDLE, new Signal(), () -> SlotShutdownWatch.step(reader, source)));
        SourceConnection connection = new SourceConnection(
                remote,
                lookup,
                () -> {
                    marking.stop();
                    reader.stop();
                    keeper.stop();
                },
                loops,
                () -> watches.giveUp(source));
        return new Started(connection, publisher);
    }

    private Loop start(String name, Source source, Duration longest, Signal wake, BooleanSupplier step) {
        return Loop.slowing(name + "-" + source.name(), IDLE, longest, wake, () -> {
                    try (MDC.MDCCloseable ignored = MDC.putCloseable("source", source.name())) {
                        return step.getAsBoolean();
                    }
                })
                .start(liveness);
    }
}
