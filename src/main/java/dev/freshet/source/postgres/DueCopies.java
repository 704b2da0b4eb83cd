package dev.freshet.source.postgres;

import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.order.Progress;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.Copy;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.Watches;
import dev.freshet.view.Schedule;
import java.time.Clock;
import java.time.Instant;
import java.util.function.Consumer;
import org.springframework.stereotype.Component;

/** The copies that nobody asks for: a verify by its schedule, and loads after records were lost. */
@Component
final class DueCopies {
    private final Database database;
    private final Mirrors mirrors;
    private final SourceStates states;
    private final Copies copies;
    private final Watches watches;
    private final DeadLetters deadLetters;
    private final Topics topics;
    private final Clock clock;

    DueCopies(
            Database database,
            Mirrors mirrors,
            SourceStates states,
            Copies copies,
            Watches watches,
            DeadLetters deadLetters,
            Topics topics,
            Clock clock) {
        this.database = database;
        this.mirrors = mirrors;
        this.states = states;
        this.copies = copies;
        this.watches = watches;
        this.deadLetters = deadLetters;
        this.topics = topics;
        this.clock = clock;
    }

    /** A table whose last verify is still running is left to it. */
    void bySchedule(Source source) {
        String schedule = source.options().verifySchedule();
        Instant now = clock.instant();
        if (schedule != null
                && watches.takeVerify(
                        source,
                        schedule,
                        now,
                        Schedule.parse(schedule).next(now, source.options().timeZone()))) {
            locked(
                    source,
                    () -> mirrors.ofSource(source.id())
                            .forEach(mirror -> copies.change(
                                    mirror,
                                    copy -> copy.isPending() && copy.verify() != Copy.Verify.PROBE
                                            ? copy
                                            : copy.needingVerify(Copy.Verify.REPAIR))));
        }
    }

    /** A dead letter's warning passes to the loads, which end it. */
    void afterLostRecords(Source source) {
        if (!deadLetters.open(source.id()).isEmpty()) {
            locked(source, () -> {
                copies.loadAll(source, "Records of the stream were lost or skipped");
                deadLetters.mend(source, null);
            });
        }
    }

    /** Transactions at the start of the topics may lack rows that have expired. No mirror needs those, so they must hold nothing up. */
    void allowForExpiredStart(Source source) {
        if (source.options().hasCommitPositions()
                && topics.beginnings(topics.partitions(source)).values().stream()
                        .anyMatch(offset -> offset > 0)) {
            changeProgress(source, progress -> {
                if (mirrors.ofSource(source.id()).isEmpty()) {
                    progress.acceptLostEvents();
                }
            });
        }
    }

    /** Whether transactions may still lack events, though every table that could have lost one has been loaded since. */
    boolean isLenientInVain(Source source) {
        return states.of(source).progress().notes().lostEvents() > 0
                && deadLetters.open(source.id()).isEmpty()
                && copies.of(source.id()).values().stream().allMatch(copy -> copy.load() == null);
    }

    void forgetMarkers(Source source) {
        changeProgress(source, Progress::forgetMarkers);
    }

    void endLenience(Source source) {
        changeProgress(source, progress -> {
            if (isLenientInVain(source)) {
                progress.acknowledge();
            }
        });
    }

    private void changeProgress(Source source, Consumer<Progress> change) {
        locked(source, () -> {
            Progress progress = states.of(source).progress();
            change.accept(progress);
            states.save(source, progress);
        });
    }

    private void locked(Source source, Runnable work) {
        database.transaction(() -> {
            mirrors.lockSource(source.id());
            work.run();
            watches.wake(source);
        });
    }
}
