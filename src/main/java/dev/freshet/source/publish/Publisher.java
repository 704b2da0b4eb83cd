package dev.freshet.source.publish;

import dev.freshet.mirror.MirrorWriters;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Ordering;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.stereotype.Component;

/**
 * Moves a source's complete transactions, many at once and in commit order, into mirrors, change logs and barriers, in
 * one transaction. The source's lock lets one publisher work at a time, whichever replica it is on.
 */
public final class Publisher {
    /** Between two requests for a mirror's lock. New readers queue behind each. */
    private static final Duration PAUSE = Duration.ofMillis(500);

    @Component
    public record Services(
            Database database,
            Mirrors mirrors,
            MirrorWriters writers,
            Spill spill,
            SourceStates states,
            DeadLetters deadLetters,
            Scheduler scheduler,
            Locks locks) {}

    /**
     * What a batch came to.
     *
     * @param more whether another would find work at once
     * @param waiting whether one would shortly
     */
    public record Result(long events, boolean more, boolean waiting) {
        static final Result NOTHING = new Result(0, false, false);
        static final Result BUSY = new Result(0, false, true);
    }

    private final Services services;
    private final Source source;
    private final Ordering sequencer;

    /** What the oldest transaction has had to wait for. The next tries get these locks first, and so write nothing in vain. */
    private final List<CutShort.Blocked> blocks = new CopyOnWriteArrayList<>();

    private long blockedAt;

    public Publisher(Services services, Source source, Ordering sequencer) {
        this.services = services;
        this.source = source;
        this.sequencer = sequencer;
    }

    /** With {@code thorough}, it waits for another replica's publisher rather than leaving the work to it. */
    public synchronized Result publish(boolean thorough) {
        if (!blocks.isEmpty() && System.nanoTime() - blockedAt < PAUSE.toNanos()) {
            return Result.BUSY;
        }
        int maxUnits = Integer.MAX_VALUE;
        while (true) {
            try {
                Result result = batch(maxUnits, thorough);
                if (result.events() > 0) {
                    services.scheduler().nudge();
                }
                return maxUnits == Integer.MAX_VALUE ? result : new Result(result.events(), true, false);
            } catch (CutShort cut) {
                if (cut.preceding == 0 || cut.preceding >= maxUnits) {
                    return stopAt(cut);
                }
                maxUnits = cut.preceding;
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
            services.states().halt(source, halting.halt);
            return Result.NOTHING;
        }
        if (cut instanceof CutShort.Blocked blocked) {
            blocks.add(blocked);
            blockedAt = System.nanoTime();
        }
        return Result.BUSY;
    }

    private Result batch(int maxUnits, boolean thorough) {
        return services.database().inTransaction(() -> {
            if (thorough) {
                services.mirrors().lockSource(source.id());
            } else if (!services.mirrors().tryLockSource(source.id())) {
                return Result.BUSY;
            }
            SourceStates.State state = services.states().of(source);
            if (!state.publishes()) {
                return Result.NOTHING;
            }
            services.database()
                    .execute(
                            "SET LOCAL default_statistics_target = 1; SET LOCAL work_mem = '32MB'; SET LOCAL cursor_tuple_fraction = 1");
            Batch batch = new Batch(source, services, state.progress(), maxUnits, thorough);
            // Another replica may have published the record since.
            blocks.removeIf(block -> !services.spill().holds(source, block.place));
            blocks.forEach(block -> batch.writer().lock(block.mirror.log()));
            sequencer.release(batch);
            services.database().afterCommit(blocks::clear);
            if (!batch.progress().equals(state.progress())) {
                services.states().save(source, batch.progress());
            }
            return batch.result();
        });
    }
}
