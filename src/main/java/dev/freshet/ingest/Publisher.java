package dev.freshet.ingest;

import dev.freshet.mirror.MirrorWriters;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.refresh.Scheduler;
import org.springframework.stereotype.Component;

/**
 * Moves a source's complete transactions, many at once and in commit order, into mirrors, change logs and barriers, in
 * one transaction. The source's lock lets one publisher work at a time, whichever replica it is on.
 */
final class Publisher {
    @Component
    record Services(
            Database database,
            Mirrors mirrors,
            MirrorWriters writers,
            Spill spill,
            SourceStates states,
            DeadLetters deadLetters,
            Scheduler scheduler) {}

    /**
     * What a batch came to.
     *
     * @param more whether another would find work at once
     * @param waiting whether one would shortly
     */
    record Result(long events, boolean more, boolean waiting) {
        static final Result NOTHING = new Result(0, false, false);
        static final Result BUSY = new Result(0, false, true);
    }

    private final Services services;
    private final Source source;
    private final Sequencer sequencer;

    Publisher(Services services, Source source, Sequencer sequencer) {
        this.services = services;
        this.source = source;
        this.sequencer = sequencer;
    }

    /** With {@code thorough}, it waits for another replica's publisher rather than leaving the work to it. */
    synchronized Result publish(boolean thorough) {
        int maxUnits = Integer.MAX_VALUE;
        while (true) {
            try {
                Result result = batch(maxUnits, thorough);
                if (result.events() > 0) {
                    services.scheduler().nudge();
                }
                return maxUnits == Integer.MAX_VALUE ? result : new Result(result.events(), true, false);
            } catch (Halt.Raised raised) {
                if (raised.preceding == 0 || raised.preceding >= maxUnits) {
                    services.states().halt(source, raised.halt);
                    return Result.NOTHING;
                }
                // The transactions before the one at fault are published first.
                maxUnits = raised.preceding;
            } catch (RuntimeException error) {
                if (!SqlErrors.state(error).matches(SqlErrors.LOCK_NOT_AVAILABLE + "|" + SqlErrors.DEADLOCK)) {
                    throw error;
                }
                return Result.BUSY;
            }
        }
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
            sequencer.release(batch);
            if (!batch.progress().equals(state.progress())) {
                services.states().save(source, batch.progress());
            }
            return batch.result();
        });
    }
}
