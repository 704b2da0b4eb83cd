package dev.freshet.source;

import dev.freshet.Liveness;
import dev.freshet.Loop;
import dev.freshet.Signal;
import dev.freshet.source.config.Source;
import dev.freshet.source.intake.SourceListener;
import dev.freshet.source.order.Decision;
import dev.freshet.source.postgres.SourceConnection;
import dev.freshet.source.publish.Publisher;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.core.NestedExceptionUtils;

/** The running parts of one source on this replica: what reads its stream, and the thread of its publisher. */
final class Pipeline {
    private static final Duration IDLE = Duration.ofMillis(500);
    private static final Duration QUIET = Duration.ofSeconds(3);
    private static final Duration SHORTLY = Duration.ofMillis(50);

    final Source source;

    final Publisher publisher;

    /** Null for a source that reads a slot, which is part of its connection. */
    private final @Nullable SourceListener listener;

    private final Signal news;
    private final Loop loop;

    private volatile @Nullable String startFailure;
    final @Nullable SourceConnection connection;

    Pipeline(
            Source source,
            @Nullable SourceListener listener,
            @Nullable SourceConnection connection,
            Publisher publisher,
            Signal news) {
        this.connection = connection;
        this.news = news;
        this.source = source;
        this.listener = listener;
        this.publisher = publisher;
        this.loop = Loop.slowing("publisher-" + source.name(), IDLE, QUIET, publisher.stored, this::step);
    }

    /** After the source's state has changed, by an action here or on another replica. */
    void wake() {
        publisher.stored.raise();
        news.raise();
    }

    void start(Liveness liveness) {
        loop.start(liveness);
    }

    static void stop(Collection<Pipeline> pipelines) {
        pipelines.stream()
                .flatMap(pipeline -> Stream.ofNullable(pipeline.connection))
                .forEach(SourceConnection::stop);
        Loop.stop(pipelines.stream().map(pipeline -> pipeline.loop).toList(), Duration.ofSeconds(10));
        CompletableFuture.allOf(pipelines.stream().map(Pipeline::stopListener).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, 10, TimeUnit.SECONDS)
                .join();
    }

    /** What this replica is trying again, if anything. */
    @Nullable
    String failure() {
        return Stream.of(startFailure, listener == null ? null : listener.failure(), loop.failure())
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private CompletableFuture<Boolean> stopListener() {
        if (listener == null) {
            return CompletableFuture.completedFuture(true);
        }
        CompletableFuture<Boolean> stopped = new CompletableFuture<>();
        listener.container().stop(() -> stopped.complete(true));
        return stopped;
    }

    private boolean step() {
        try (MDC.MDCCloseable ignored = MDC.putCloseable("source", source.name())) {
            keepListening();
            long start = System.nanoTime();
            Publisher.Result result = publisher.publish(false);
            if (result.events() == 0 && result.pace() != Decision.Pace.AT_ONCE) {
                // Counting a large transaction that is still arriving must not take the time that storing it needs.
                Duration spent = Duration.ofNanos(System.nanoTime() - start);
                Signal.sleep(
                        result.pace() == Decision.Pace.SHORTLY
                                ? SHORTLY
                                : spent.compareTo(SHORTLY) > 0 ? spent.multipliedBy(4) : Duration.ZERO);
            }
            return result.pace() != Decision.Pace.IDLE;
        }
    }

    /** A consumer cannot even be made while no broker's name resolves. */
    private void keepListening() {
        if (listener != null && !listener.container().isRunning()) {
            try {
                listener.container().start();
                startFailure = null;
            } catch (RuntimeException error) {
                startFailure = "Kafka cannot be reached: "
                        + NestedExceptionUtils.getMostSpecificCause(error).getMessage();
            }
        }
    }
}
