package dev.freshet.source;

import dev.freshet.Liveness;
import dev.freshet.Loop;
import dev.freshet.Signal;
import dev.freshet.mirror.Mirrors;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.BackPressure;
import dev.freshet.source.kafka.Consumers;
import dev.freshet.source.kafka.Intake;
import dev.freshet.source.kafka.SourceListener;
import dev.freshet.source.order.ArrivalOrder;
import dev.freshet.source.order.CountedTransactions;
import dev.freshet.source.order.Ordering;
import dev.freshet.source.order.ReadMark;
import dev.freshet.source.order.Snapshots;
import dev.freshet.source.order.Watermarks;
import dev.freshet.source.publish.Publisher;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.core.NestedExceptionUtils;

/** The running parts of one source on this replica: its listener, and the thread of its publisher. */
final class Pipeline {
    private static final Duration IDLE = Duration.ofMillis(500);
    private static final Duration SHORTLY = Duration.ofMillis(50);

    final Source source;
    final Ordering sequencer;
    final Publisher publisher;
    /** Raised when the listener has stored something, or an action may have let the publisher go on. */
    final Signal stored = new Signal();

    private final SourceListener listener;
    private final Loop loop;
    private final Liveness liveness;
    private volatile @Nullable String startFailure;

    Pipeline(Source source, Intake.Services intake, Publisher.Services publishing, Consumers consumers) {
        this.source = source;
        this.liveness = intake.liveness();
        this.sequencer = sequencer(source, intake, publishing.mirrors());
        this.publisher = new Publisher(publishing, source, sequencer);
        this.listener = new SourceListener(
                source,
                new Intake(intake, source, sequencer),
                intake.states(),
                new BackPressure(intake, source, sequencer),
                consumers,
                stored,
                liveness);
        this.loop = new Loop("publisher-" + source.name(), IDLE, stored, this::step);
    }

    void start() {
        loop.start(liveness);
    }

    static void stop(Collection<Pipeline> pipelines) {
        Loop.stop(pipelines.stream().map(pipeline -> pipeline.loop).toList(), Duration.ofSeconds(10));
        CompletableFuture.allOf(pipelines.stream().map(Pipeline::stopListener).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, 10, TimeUnit.SECONDS)
                .join();
    }

    /** What this replica is trying again, if anything. */
    @Nullable
    String failure() {
        return Stream.of(startFailure, listener.failure(), loop.failure())
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private CompletableFuture<Boolean> stopListener() {
        CompletableFuture<Boolean> stopped = new CompletableFuture<>();
        listener.container().stop(() -> stopped.complete(true));
        return stopped;
    }

    private boolean step() {
        try (MDC.MDCCloseable ignored = MDC.putCloseable("source", source.name())) {
            keepListening();
            long start = System.nanoTime();
            Publisher.Result result = publisher.publish(false);
            if (result.events() == 0 && !result.more()) {
                // Counting a large transaction that is still arriving must not take the time that storing it needs.
                Duration spent = Duration.ofNanos(System.nanoTime() - start);
                Signal.sleep(
                        result.waiting()
                                ? SHORTLY
                                : spent.compareTo(SHORTLY) > 0 ? spent.multipliedBy(4) : Duration.ZERO);
            }
            return result.more() || result.waiting();
        }
    }

    /** A consumer cannot even be made while no broker's name resolves. */
    private void keepListening() {
        if (!listener.container().isRunning()) {
            try {
                listener.container().start();
                startFailure = null;
            } catch (RuntimeException error) {
                startFailure = "Kafka cannot be reached: "
                        + NestedExceptionUtils.getMostSpecificCause(error).getMessage();
            }
        }
    }

    private static Ordering sequencer(Source source, Intake.Services services, Mirrors mirrors) {
        Supplier<ReadMark> fence = () -> new ReadMark(source, services.topics(), services.cursors());
        Snapshots snapshots = new Snapshots(fence.get());
        if (source.options().transactionTopic() != null) {
            return new CountedTransactions(services.database(), source, services.topics(), mirrors, snapshots, fence);
        }
        if (source.options().watermarks()) {
            return new Watermarks(services.database(), source, services.topics(), services.cursors());
        }
        return new ArrivalOrder(services.database(), source, snapshots);
    }
}
