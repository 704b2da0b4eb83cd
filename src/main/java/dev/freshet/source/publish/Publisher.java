package dev.freshet.source.publish;

import dev.freshet.postgres.SqlErrors;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Loop;
import dev.freshet.runtime.Signal;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.Placement;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWaits;
import dev.freshet.source.parts.SourceWorker;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * Moves a source's complete transactions, many at once and in commit order, into mirrors, change logs and barriers, in
 * one transaction. The source's lock lets one publisher work at a time, whichever replica it is on.
 *
 * <p>A reader's batch is published as it is stored, where that is quick. Whatever is not, or fails, goes to the spill,
 * from which the publisher's own thread takes it.
 */
@PerSource
@Slf4j
public final class Publisher implements SourceWorker {
    private static final Duration SHORTLY = Duration.ofMillis(50);
    /** Between two requests for a mirror's lock. New readers queue behind each. */
    private static final Duration PAUSE = Duration.ofMillis(500);

    /** How long a reader waits for the publisher's thread. If it spilled at once, it would stay ahead of that through a whole backlog. */
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private static final int POLL_MILLIS = 5;
    /** After a direct publish that was rolled back, none is tried for this many times as long as it took. */
    private static final int REST_PER_TRY = 20;

    /** What one transaction came to. */
    public record Result(long events, Decision.Pace pace) {
        static final Result NOTHING = new Result(0, Decision.Pace.IDLE);
        static final Result BUSY = new Result(0, Decision.Pace.SHORTLY);
    }

    private final Source source;
    private final SourceWaits waits;
    private final PublishTransactions publishing;
    private final SourceStates states;
    private final Scheduler scheduler;
    /** What the oldest transaction has had to wait for. The next tries get these locks first, and so write nothing in vain. */
    private final List<PublishCutShort.Blocked> blocks = new CopyOnWriteArrayList<>();

    /** Raised when the spill may hold something to publish. */
    private final Signal stored = new Signal();

    private final ReentrantLock working = new ReentrantLock(true);
    private final Loop loop;
    private volatile boolean readerIsBehind;
    private Deadline blockedUntil = Deadline.now();
    private volatile Deadline directFrom = Deadline.now();

    Publisher(
            Source source,
            SourceWaits waits,
            PublishTransactions publishing,
            SourceStates states,
            Scheduler scheduler) {
        this.source = source;
        this.waits = waits;
        this.publishing = publishing;
        this.states = states;
        this.scheduler = scheduler;
        this.loop = SourceWorker.slowingLoop("publisher", source, QUIET, stored, this::publishAndPace);
    }

    @Override
    public Loop loop() {
        return loop;
    }

    @Override
    public @Nullable String failure() {
        return loop.failure();
    }

    /** Has the publisher's thread look at the spill again. */
    public void wake() {
        stored.raise();
    }

    /** Publishes from the spill once, rests if nothing was complete, and returns whether to run again at once. */
    private boolean publishAndPace() {
        long start = System.nanoTime();
        Result result = publish(false);
        Duration spent = Duration.ofNanos(System.nanoTime() - start);
        if (result.events() == 0 && result.pace() == Decision.Pace.SHORTLY) {
            Signal.sleep(SHORTLY);
        } else if (result.events() == 0 && result.pace() == Decision.Pace.IDLE && spent.compareTo(SHORTLY) > 0) {
            // Counting a large transaction that is still arriving must not take the time that storing it needs.
            Signal.sleep(spent.multipliedBy(4));
        }
        return result.pace() != Decision.Pace.IDLE;
    }

    /**
     * Takes a reader's batch. {@code storing} moves the reader's position in the current transaction, and hands over where
     * the events go. It runs a second time if the first transaction is rolled back.
     *
     * @param behind whether the reader has much more to read
     */
    public <T> T acceptBatch(boolean hasEvents, boolean behind, Function<Consumer<Placement>, T> storing) {
        readerIsBehind = behind;
        return Optional.of(storing)
                .filter(any -> hasEvents)
                .flatMap(this::publishDirectly)
                .orElseGet(() -> {
                    T result = publishing.storeInSpill(storing);
                    if (hasEvents) {
                        stored.raise();
                    }
                    return result;
                });
    }

    /** Tries to store and publish a batch in one transaction. The result is empty if the batch must go to the spill instead. */
    private <T> Optional<T> publishDirectly(Function<Consumer<Placement>, T> storing) {
        if (!blocks.isEmpty() || !directFrom.hasPassed() || !tryLockPublisher()) {
            return Optional.empty();
        }
        long start = System.nanoTime();
        try {
            return publishing.storeAndPublish(storing).map(direct -> {
                announce(direct.result());
                if (direct.leavesWork()) {
                    stored.raise();
                }
                return direct.stored();
            });
        } catch (PublishTransactions.Declined declined) {
            log.trace("A batch goes to the spill", declined);
            directFrom = Deadline.in(
                    Duration.ofNanos(Math.min(REST_PER_TRY * (System.nanoTime() - start), 10 * PATIENCE.toNanos())));
            return Optional.empty();
        } finally {
            working.unlock();
        }
    }

    /** Waits a short while for the publisher's thread to finish, and returns whether this thread now has its lock. */
    private boolean tryLockPublisher() {
        try {
            for (Deadline end = Deadline.in(PATIENCE); !end.hasPassed() && !publishing.awaitsStream(); ) {
                if (working.tryLock(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
                    return true;
                }
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        return false;
    }

    /** Tells the scheduler, and whoever waits for the source, that a publish has ended. */
    private void announce(Result result) {
        if (result.events() > 0 || !readerIsBehind) {
            scheduler.noteBacklog(source.id(), readerIsBehind);
        }
        if (result.events() > 0) {
            scheduler.wake();
        }
        waits.published.raise();
    }

    /** Publishes from the spill. With {@code thorough}, it waits for another replica's publisher rather than leaving the work to it. */
    public Result publish(boolean thorough) {
        working.lock();
        try {
            return publishSpilled(thorough);
        } finally {
            working.unlock();
        }
    }

    /** Publishes from the spill. If a record cuts that short, it publishes the transactions before that record alone. */
    private Result publishSpilled(boolean thorough) {
        if (!blocks.isEmpty() && !blockedUntil.hasPassed()) {
            return Result.BUSY;
        }
        int most = Integer.MAX_VALUE;
        while (true) {
            try {
                Result result = publishing.publishFromSpill(new Decision.Scope(most, thorough), blocks);
                announce(result);
                return most == Integer.MAX_VALUE ? result : new Result(result.events(), Decision.Pace.AT_ONCE);
            } catch (PublishCutShort cut) {
                if (cut.preceding == 0 || cut.preceding >= most) {
                    return stopAt(cut);
                }
                most = cut.preceding;
            } catch (RuntimeException error) {
                if (!SqlErrors.isLockBusy(error)) {
                    throw error;
                }
                blockedUntil = Deadline.in(PAUSE);
                return Result.BUSY;
            }
        }
    }

    /** Says whose readers the oldest transaction's DDL is waiting for, if it is. */
    public Optional<String> waitingFor() {
        return blocks.stream().map(block -> block.mirror.getMessage()).findFirst();
    }

    /** Acts on the record that has cut a publish short: halts the source, or remembers the mirror whose readers are in the way. */
    private Result stopAt(PublishCutShort cut) {
        if (cut instanceof PublishCutShort.Halting halting) {
            blocks.clear();
            states.halt(source, halting.halt);
            return Result.NOTHING;
        }
        if (cut instanceof PublishCutShort.Blocked blocked) {
            blocks.add(blocked);
            blockedUntil = Deadline.in(PAUSE);
        }
        return Result.BUSY;
    }
}
