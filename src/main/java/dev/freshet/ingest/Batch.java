package dev.freshet.ingest;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Change;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.postgres.Database;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One transaction of a publisher: it moves events from the spill to the mirrors in chunks of bounded size. A chunk that
 * is refused is split until the one record at fault is found.
 */
final class Batch {
    /** About how many events one transaction takes, unless a source transaction has more. */
    static final int EVENTS = 50_000;

    private static final int CHUNK_CHANGES = 20_000;
    private static final long CHUNK_BYTES = 12 << 20;

    /** Decides whether an event applies. It throws if the event is at fault. */
    interface Gate {
        boolean admits(Spill.Row row, Event.Changes event);
    }

    private record Entry(
            Change change,
            @Nullable Long position,
            Place place,
            @Nullable String statement,
            int preceding) {
        boolean isMove() {
            return change instanceof RowChange row && row.kind() == RowChange.Kind.MOVE;
        }
    }

    private final Source source;
    private final Database database;
    private final Spill spill;
    private final DeadLetters deadLetters;
    private final MirrorWriter writer;
    private final int maxUnits;
    private final boolean thorough;
    private final List<Entry> chunk = new ArrayList<>();
    private Progress progress;
    private long chunkBytes;
    private long events;
    private long unit;
    private int units;
    private boolean more;
    private boolean waiting;

    Batch(Source source, Publisher.Services services, Progress progress, int maxUnits, boolean thorough) {
        this.source = source;
        this.database = services.database();
        this.spill = services.spill();
        this.deadLetters = services.deadLetters();
        this.writer = services.writers().open(source.id(), source.format(), source.declarations());
        this.progress = progress;
        this.maxUnits = maxUnits;
        this.thorough = thorough;
    }

    /** How many source transactions it may take: fewer than all, where a later one is known to be at fault. */
    int maxUnits() {
        return maxUnits;
    }

    /** Whether somebody waits for everything to be done, so that nothing may be put off. */
    boolean isThorough() {
        return thorough;
    }

    MirrorWriter writer() {
        return writer;
    }

    Progress progress() {
        return progress;
    }

    void progress(Progress next) {
        progress = next;
    }

    /** Says that another batch would find work at once. */
    void more(boolean found) {
        more |= found;
    }

    /** Says that work will be there shortly, with no further record. */
    void waiting() {
        waiting = true;
    }

    Publisher.Result result() {
        return new Publisher.Result(events, more, waiting);
    }

    void apply(Spill.Selection selection, Gate gate) {
        writer.publishedUpTo(progress.published());
        units = 0;
        events += spill.drain(selection, row -> {
            if (units == 0 || row.unit() != unit) {
                unit = row.unit();
                units++;
            }
            if (!row.copy()) {
                take(row, spill.read(row), gate);
            }
        });
        flush();
    }

    private void take(Spill.Row row, Event.Changes event, Gate gate) {
        try {
            if (!gate.admits(row, event)) {
                return;
            }
        } catch (FreshetException error) {
            Change first = event.changes().isEmpty() ? null : event.changes().get(0);
            if (first == null || !writer.holds(first.table(), row.position())) {
                refuse(
                        ErrorPolicy.halt(
                                error, ErrorCode.CANNOT_APPLY, row.place(), first == null ? null : first.table(), null),
                        units - 1);
            }
            return;
        }
        for (Change change : event.changes()) {
            Entry entry = new Entry(change, row.position(), row.place(), event.statement(), units - 1);
            // The second half of a key change takes values from the first, so the two stay in one chunk.
            if ((chunk.size() >= CHUNK_CHANGES || chunkBytes >= CHUNK_BYTES) && !entry.isMove()) {
                flush();
            }
            chunk.add(entry);
            if (change instanceof RowChange changed) {
                chunkBytes += changed.bytes();
                note(changed);
            }
        }
    }

    private void note(RowChange row) {
        if (row.snapshot() != null) {
            progress = progress.seeing(row.snapshot());
        } else if (source.options().transactionTopic() == null) {
            progress = progress.snapshotSent();
        }
    }

    private void flush() {
        write(chunk);
        chunk.clear();
        chunkBytes = 0;
    }

    private void write(List<Entry> entries) {
        if (entries.isEmpty()) {
            return;
        }
        try {
            database.attempt(() -> {
                entries.forEach(entry -> writer.apply(entry.change(), entry.position()));
                writer.flush();
                return true;
            });
        } catch (RuntimeException error) {
            writer.forget();
            if (!ErrorPolicy.isRecordsFault(error)) {
                throw error;
            }
            int middle = entries.size() / 2;
            if (entries.size() > 2 && entries.get(middle).isMove()) {
                middle += middle == 1 ? 1 : -1;
            }
            if (middle == 0) {
                Entry culprit = entries.get(0);
                refuse(
                        ErrorPolicy.halt(
                                error,
                                ErrorCode.CANNOT_APPLY,
                                culprit.place(),
                                culprit.change().table(),
                                culprit.statement()),
                        culprit.preceding());
            } else {
                write(entries.subList(0, middle));
                write(entries.subList(middle, entries.size()));
            }
        }
    }

    private void refuse(Halt halt, int preceding) {
        if (!deadLetters.passOver(source, halt, null)) {
            throw new Halt.Raised(halt, preceding);
        }
    }
}
