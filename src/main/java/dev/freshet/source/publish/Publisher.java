package dev.freshet.source.publish;

import dev.freshet.Signal;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.Ordering;
import dev.freshet.source.order.Placement;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Moves a source's complete transactions, many at once and in commit order, into mirrors, change logs and barriers, in
 * one transaction. The source's lock lets one publisher work at a time, whichever replica it is on.
 *
 * <p>A reader's batch is published as it is stored, where that is quick. Whatever is not, or fails, goes to the spill,
 * from which the publisher's own thread takes it.
 */
public final class Publisher {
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
    private final @Nullable SourceAccess access;
    private final Decisions decisions;
    private final SourceStates states;
    private final Scheduler scheduler;
    /** What the oldest transaction has had to wait for. The next tries get these locks first, and so write nothing in vain. */
    private final List<CutShort.Blocked> blocks = new CopyOnWriteArrayList<>();

    /** Raised when the spill may hold something to publish. */
    public final Signal stored;
    /** Raised after each publish. */
    public final Signal published;

    private final ReentrantLock working = new ReentrantLock(true);
    private volatile boolean readerIsBehind;
    private long blockedAt;
    private volatile long directFrom = System.nanoTime();

    public Publisher(
            Source source,
            @Nullable SourceAccess access,
            Decisions decisions,
            SourceStates states,
            Scheduler scheduler,
            Signal stored,
            Signal published) {
        this.stored = stored;
        this.published = published;
        this.access = access;
        this.source = source;
        this.decisions = decisions;
        this.states = states;
        this.scheduler = scheduler;
    }

    /**
     * Takes a reader's batch. {@code storing} moves the reader's position in the current transaction, and hands over where
     * the events go. It runs a second time if the first transaction is rolled back.
     *
     * @param behind whether the reader has much more to read
     */
    public <T> T take(boolean hasEvents, boolean behind, Function<Consumer<Placement>, T> storing) {
        readerIsBehind = behind;
        return Optional.of(storing)
                .filter(any -> hasEvents)
                .flatMap(this::publishDirectly)
                .orElseGet(() -> {
                    T result = decisions.store(source, storing);
                    if (hasEvents || !source.readsSlot()) {
                        stored.raise();
                    }
                    return result;
                });
    }

    private <T> Optional<T> publishDirectly(Function<Consumer<Placement>, T> storing) {
        if (!blocks.isEmpty() || directFrom - System.nanoTime() > 0 || !awaitTurn()) {
            return Optional.empty();
        }
        long start = System.nanoTime();
        try {
            return decisions.storeAndCarryOut(source, access, storing).map(direct -> {
                tell(direct.result());
                if (direct.leavesWork()) {
                    stored.raise();
                }
                return direct.stored();
            });
        } catch (Decisions.Declined declined) {
            LoggerFactory.getLogger(Publisher.class).trace("A batch goes to the spill", declined);
            directFrom = System.nanoTime()
                    + Math.min(
                            REST_PER_TRY * (System.nanoTime() - start),
                            PATIENCE.multipliedBy(10).toNanos());
            return Optional.empty();
        } finally {
            working.unlock();
        }
    }

    private boolean awaitTurn() {
        try {
            for (long since = System.nanoTime();
                    System.nanoTime() - since < PATIENCE.toNanos() && !decisions.awaitsStream(source); ) {
                if (working.tryLock(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
                    return true;
                }
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        return false;
    }

    private void tell(Result result) {
        if (result.events() > 0 || !readerIsBehind) {
            scheduler.noteBacklog(source.id(), readerIsBehind);
        }
        if (result.events() > 0) {
            scheduler.nudge();
        }
        published.raise();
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

    private Result publishSpilled(boolean thorough) {
        if (!blocks.isEmpty() && System.nanoTime() - blockedAt < PAUSE.toNanos()) {
            return Result.BUSY;
        }
        int most = Integer.MAX_VALUE;
        while (true) {
            try {
                Result result = decisions.carryOutNext(source, access, new Ordering.Scope(most, thorough), blocks);
                tell(result);
                return most == Integer.MAX_VALUE ? result : new Result(result.events(), Decision.Pace.AT_ONCE);
            } catch (CutShort cut) {
                if (cut.preceding == 0 || cut.preceding >= most) {
                    return stopAt(cut);
                }
                most = cut.preceding;
            } catch (RuntimeException error) {
                if (!SqlErrors.isLockBusy(error)) {
                    throw error;
                }
                blockedAt = System.nanoTime();
                return Result.BUSY;
            }
        }
    }

    public Optional<String> waitingFor() {
        return blocks.stream().map(block -> block.mirror.getMessage()).findFirst();
    }

    private Result stopAt(CutShort cut) {
        if (cut instanceof CutShort.Halting halting) {
            blocks.clear();
            states.halt(source, halting.halt);
            return Result.NOTHING;
        }
        if (cut instanceof CutShort.Blocked blocked) {
            blocks.add(blocked);
            blockedAt = System.nanoTime();
        }
        return Result.BUSY;
    }
}
