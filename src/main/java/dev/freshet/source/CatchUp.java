package dev.freshet.source;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Signal;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.order.Cursor;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Waits until all that is now in a source's topics or its slot is stored, and published where it is complete. */
@Component
public final class CatchUp {
    private static final Duration POLL = Duration.ofMillis(10);

    private final Sources sources;
    private final SourceStates states;
    private final Mirrors mirrors;
    private final Topics topics;
    private final Cursors cursors;
    private final Spill spill;
    private final CopyRequests connections;

    CatchUp(
            Sources sources,
            SourceStates states,
            Mirrors mirrors,
            Topics topics,
            Cursors cursors,
            Spill spill,
            CopyRequests connections) {
        this.connections = connections;
        this.sources = sources;
        this.states = states;
        this.mirrors = mirrors;
        this.topics = topics;
        this.cursors = cursors;
        this.spill = spill;
    }

    /** For the sources of these tables. */
    public void with(Collection<TableName> tables) {
        Set<Integer> feeding = tables.stream()
                .flatMap(table -> mirrors.find(table).stream())
                .map(Mirror::sourceId)
                .collect(Collectors.toSet());
        // A table that has been dropped may be about to come back, from any source.
        boolean missing = tables.stream().anyMatch(table -> mirrors.find(table).isEmpty());
        for (Pipeline pipeline : sources.all()) {
            if (feeding.contains(pipeline.source.id())
                    || (missing && states.of(pipeline.source).reads())) {
                if (pipeline.source.readsSlot()) {
                    connections.awaitStream(pipeline.source);
                } else {
                    awaitStored(pipeline);
                    publish(pipeline);
                }
            }
        }
    }

    private void awaitStored(Pipeline pipeline) {
        Map<KafkaPartition, Long> ends = topics.filledEnds(topics.partitions(pipeline.source));
        while (true) {
            long seen = pipeline.publisher.published.count();
            Map<KafkaPartition, Cursor> stored = cursors.of(pipeline.source);
            if (ends.entrySet().stream()
                    .allMatch(end ->
                            stored.getOrDefault(end.getKey(), Cursor.START).nextOffset() >= end.getValue())) {
                return;
            }
            refuseStopped(pipeline.source, SourceStates.State::reads);
            pipeline.publisher.published.await(seen, POLL.multipliedBy(5));
        }
    }

    /** Under steady load there is always more. What was there at the start is through once as many events have been. */
    private void publish(Pipeline pipeline) {
        long held = spill.count(pipeline.source);
        Publisher.Result result;
        do {
            result = pipeline.publisher.publish(true);
            held -= result.events();
            if (result.pace() == Decision.Pace.SHORTLY) {
                Signal.sleep(POLL);
            }
        } while (result.pace() != Decision.Pace.IDLE && (held > 0 || result.events() == 0));
        if (held > 0) {
            refuseStopped(pipeline.source, state -> state.publishes() || !spill.holdsMoreThan(pipeline.source.id(), 0));
        }
    }

    private void refuseStopped(Source source, Predicate<SourceStates.State> going) {
        SourceStates.State state = states.of(source);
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
