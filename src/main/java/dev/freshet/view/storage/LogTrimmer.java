package dev.freshet.view.storage;

import dev.freshet.log.ChangeLogs;
import dev.freshet.log.LogReaders;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.view.InputStates;
import dev.freshet.view.Views;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.barrier.Barriers;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.springframework.stereotype.Component;

/**
 * Trims each change log as far as its slowest view has applied it. A view that falls too far behind is cut loose under a complete
 * barrier, instead of filling the disk. The log then keeps the limit's worth of rows: a task may be rebuilding that view, and will
 * need the log from its snapshot on.
 */
@Component
@RequiredArgsConstructor
@Slf4j
public final class LogTrimmer {
    private final Database database;
    private final ChangeLogs logs;
    private final LogReaders readers;
    private final InputStates inputs;
    private final Barriers barriers;
    private final Views views;

    public void trim(long maxRows) {
        for (LogReaders.Untrimmed changes : readers.untrimmed()) {
            long slowest = changes.readers().stream()
                    .mapToLong(LogReaders.Reader::applied)
                    .min()
                    .orElse(changes.head());
            long upTo = Math.max(slowest, changes.head() - maxRows);
            try {
                if (upTo > changes.trimmed()) {
                    database.transaction(() -> trim(changes, upTo, maxRows));
                }
            } catch (RuntimeException error) {
                log.debug("A change log was not trimmed: {}", SqlErrors.message(error));
            }
        }
    }

    private void trim(LogReaders.Untrimmed log, long upTo, long maxRows) {
        for (LogReaders.Reader reader : log.readers()) {
            // A topic needs no barrier: its sender sees that the log is cut off.
            if (reader.applied() >= log.trimmed()
                    && reader.applied() < upTo
                    && views.find(reader.viewId())
                            .filter(view -> !view.log().equals(log.log()))
                            .isPresent()) {
                barriers.raise(
                        reader.viewId(),
                        inputs.tableOf(log.log()),
                        null,
                        BarrierEntry.Cause.UNLOGGED_CHANGE,
                        "The view fell more than " + maxRows + " changes behind (freshet.limits.log-rows)");
            }
        }
        logs.trim(log.log(), log.trimmed(), upTo);
    }
}
