package dev.freshet.source.postgres;

import static java.util.Objects.requireNonNull;

import dev.freshet.postgres.SqlErrors;
import dev.freshet.source.config.Source;
import dev.freshet.source.state.Watches;

/** Reads a source's catalog on a timer and on request, keeps its age moving while it is idle, and starts what is due. */
final class Watcher {
    private final Source source;
    private final SourceDatabase remote;
    private final CatalogFollower catalog;
    private final Marking marking;
    private final Watches watches;
    private final DueCopies due;
    private long lookAt = System.nanoTime();

    Watcher(
            Source source,
            SourceDatabase remote,
            CatalogFollower catalog,
            Marking marking,
            Watches watches,
            DueCopies due) {
        this.source = source;
        this.remote = remote;
        this.catalog = catalog;
        this.marking = marking;
        this.watches = watches;
        this.due = due;
    }

    boolean step() {
        Watches.Watch watch = watches.of(source);
        boolean asked = watch.asked() > watch.looked();
        due.afterLostRecords(source);
        due.bySchedule(source);
        if (!asked && lookAt - System.nanoTime() > 0) {
            return false;
        }
        try {
            if (watch.looked() == 0) {
                due.allowForExpiredStart(source);
            }
            boolean lenient = due.isLenientInVain(source);
            catalog.look(lenient);
            if (lenient) {
                due.endLenience(source);
            }
            if (!asked) {
                remote.mark();
            }
        } catch (RuntimeException error) {
            marking.going();
            watches.failed(source, watch.asked(), SqlErrors.message(error));
            throw error;
        }
        lookAt = System.nanoTime()
                + requireNonNull(source.options().database()).checkInterval().toNanos();
        return false;
    }
}
