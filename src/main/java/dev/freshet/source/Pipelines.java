package dev.freshet.source;

import dev.freshet.Limits;
import dev.freshet.Liveness;
import dev.freshet.Signal;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.source.config.Source;
import dev.freshet.source.intake.BackPressure;
import dev.freshet.source.intake.Intake;
import dev.freshet.source.intake.LostRecords;
import dev.freshet.source.intake.SourceListener;
import dev.freshet.source.kafka.Consumers;
import dev.freshet.source.postgres.SourceConnections;
import dev.freshet.source.publish.Decisions;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.StoredFacts;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.Watches;
import org.springframework.stereotype.Component;

/** Puts together and starts the running parts of a source. */
@Component
final class Pipelines {

    private final Consumers consumers;
    private final Intake intake;
    private final Spill spill;
    private final StoredFacts facts;
    private final Decisions decisions;
    private final SourceStates states;
    private final Scheduler scheduler;
    private final Limits limits;
    private final Liveness liveness;
    private final SourceConnections connections;
    private final LostRecords lostRecords;
    private final Watches watches;

    Pipelines(
            Consumers consumers,
            Intake intake,
            Spill spill,
            StoredFacts facts,
            Decisions decisions,
            SourceStates states,
            Scheduler scheduler,
            Limits limits,
            Liveness liveness,
            SourceConnections connections,
            LostRecords lostRecords,
            Watches watches) {
        this.watches = watches;
        this.consumers = consumers;
        this.intake = intake;
        this.spill = spill;
        this.facts = facts;
        this.decisions = decisions;
        this.states = states;
        this.scheduler = scheduler;
        this.limits = limits;
        this.liveness = liveness;
        this.connections = connections;
        this.lostRecords = lostRecords;
    }

    Pipeline start(Source source) {
        Signal stored = new Signal();
        Signal published = new Signal();

        SourceConnections.Started connected = source.isConnected()
                ? connections.start(
                        source,
                        published,
                        access -> new Publisher(source, access, decisions, states, scheduler, stored, published))
                : null;
        Publisher publisher = connected == null
                ? new Publisher(source, null, decisions, states, scheduler, stored, published)
                : connected.publisher();
        BackPressure backPressure = new BackPressure(source, spill, facts, states, limits.spillEvents());
        Pipeline pipeline = new Pipeline(
                source,
                source.readsSlot()
                        ? null
                        : new SourceListener(
                                source,
                                intake,
                                halt -> lostRecords.haltOrGoOn(source, halt),
                                backPressure,
                                consumers,
                                publisher,
                                watches.signal(source),
                                liveness),
                connected == null ? null : connected.connection(),
                publisher,
                watches.signal(source));
        pipeline.start(liveness);
        return pipeline;
    }
}
