package dev.freshet.ingest;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Change;
import dev.freshet.event.Event;
import dev.freshet.event.Footprint;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import dev.freshet.mirror.MirrorInUse;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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

    /** Tables written, and tables and indexes made or dropped: each holds locks until the commit, and PostgreSQL's lock table is small. */
    private static final int LOCKING_CHANGES = 150;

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
    private final List<Entry> warnings = new ArrayList<>();
    private Progress progress;
    private final Set<TableName> tables = new HashSet<>();
    private Footprint footprint = new Footprint();
    private int lockingChanges;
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

    /** After the changes that have been taken, since the table's mirror may be made by one of them. */
    void warn(Spill.Row row, TableName table, String warning) {
        warnings.add(new Entry(new TableChange.Warning(table, warning), null, row.place(), null, units - 1));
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
            if ((chunk.size() >= CHUNK_CHANGES || footprint.bytes() >= CHUNK_BYTES) && !entry.isMove()) {
                flush();
            }
            if ((tables.add(change.table()) || changesCatalog(change))
                    && ++lockingChanges > LOCKING_CHANGES
                    && units > 1) {
                throw new CutShort(units - 1);
            }
            chunk.add(entry);
            footprint.add(change);
            if (change instanceof RowChange changed) {
                note(changed);
            }
        }
    }

    private static boolean changesCatalog(Change change) {
        return !(change instanceof RowChange
                || change instanceof TableChange.TruncateTable
                || change instanceof TableChange.RemoveRows
                || change instanceof TableChange.AddPartition
                || change instanceof TableChange.Warning);
    }

    private void note(RowChange row) {
        if (row.snapshot() != null) {
            progress = progress.seeing(row.snapshot());
        } else if (source.options().transactionTopic() == null) {
            progress = progress.snapshotSent();
        }
    }

    private void flush() {
        chunk.addAll(warnings);
        warnings.clear();
        write(chunk);
        chunk.clear();
        footprint = new Footprint();
    }

    private void write(List<Entry> entries) {
        if (entries.isEmpty()) {
            return;
        }
        try {
            database.attempt(() -> {
                entries.forEach(this::write);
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

    private void write(Entry entry) {
        try {
            writer.apply(entry.change(), entry.position());
        } catch (MirrorInUse inUse) {
            throw new CutShort.Blocked(inUse, entry.place(), entry.preceding());
        }
    }

    private void refuse(Halt halt, int preceding) {
        deadLetters.passOver(source, halt, null).ifPresent(standing -> {
            throw new CutShort.Halting(standing, preceding);
        });
    }
}
