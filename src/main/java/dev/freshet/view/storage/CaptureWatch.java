package dev.freshet.view.storage;

import dev.freshet.capture.CaptureFollower;
import dev.freshet.capture.CaptureSweeper;
import dev.freshet.capture.Captures;
import dev.freshet.postgres.Polls;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.ViewInputs;
import dev.freshet.view.Views;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.springframework.stereotype.Component;

/** A task looks at its tables in place by itself. This raises barriers, and makes and removes triggers, where no task runs. */
@Component
@Slf4j
@RequiredArgsConstructor
public final class CaptureWatch extends Background {
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final int LOOKS_PER_READING_OF_STATISTICS = 10;

    private final Captures captures;
    private final CaptureFollower follower;
    private final CaptureSweeper sweeper;
    private final ViewInputs inputs;
    private final Polls polls;

    /** What views used of each table when this replica last left nothing to do for it. */
    private final Map<TableName, String> settled = new ConcurrentHashMap<>();

    private long looks;

    /** After a view was defined or dropped, outside any transaction. What cannot be done at once is left to the next look. */
    public void followReaders(View view) {
        Map<TableName, String> uses = inputs.usesInPlace();
        uses.keySet()
                .retainAll(view.revision().inputs().stream()
                        .map(Revision.Input::table)
                        .toList());
        if (!uses.isEmpty()) {
            try {
                follow(uses);
            } catch (RuntimeException error) {
                log.debug("The next look will try again", error);
            }
        }
    }

    @Override
    protected Loop loop() {
        return polls.loop("tables-in-place", Views.STAMP, INTERVAL, () -> {
            Map<TableName, String> uses = inputs.usesInPlace();
            settled.keySet().retainAll(uses.keySet());
            captures.outdated(uses.keySet()).forEach(settled::remove);
            follower.unfinished().forEach(settled::remove);
            if (++looks % LOOKS_PER_READING_OF_STATISTICS == 0) {
                captures.of(uses.keySet()).stream()
                        .filter(follower::hasNewCrowds)
                        .forEach(capture -> settled.remove(capture.name()));
            }
            follow(uses);
            return !uses.isEmpty() || sweeper.isAsked();
        });
    }

    /** One table's failure keeps no other waiting. */
    private void follow(Map<TableName, String> uses) {
        List<RuntimeException> failures = new ArrayList<>();
        uses.forEach((table, use) -> {
            try {
                if (!use.equals(settled.get(table)) && follower.follow(table)) {
                    settled.put(table, use);
                }
            } catch (RuntimeException error) {
                failures.add(error);
            }
        });
        sweeper.sweep();
        if (!failures.isEmpty()) {
            throw failures.get(0);
        }
    }
}
