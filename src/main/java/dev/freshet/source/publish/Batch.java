package dev.freshet.source.publish;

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
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Progress;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.ErrorPolicy;
import dev.freshet.source.state.Halt;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One transaction of a publisher: it moves events from the spill to the mirrors in chunks of bounded size. A chunk that
 * is refused is split until the one record at fault is found.
 */
public final class Batch {
    /** About how many events one transaction takes, unless a source transaction has more. */
    public static final int EVENTS = 50_000;

    private static final int CHUNK_CHANGES = 20_000;
    private static final long CHUNK_BYTES = 12 << 20;

    /** Each table that is written, and each change of the catalog, holds about so many locks until the commit. */
    private static final int LOCKS_PER_CHANGE = 10;

    /** Up to this many such changes fit the smallest lock table, so it is not asked for its size. */
    private static final int FEW_LOCKING_CHANGES = 150;

    /** Decides whether an event applies. It throws if the event is at fault. */
    public interface Gate {
        boolean admits(Spill.Row row, Event.Changes event);
    }

    private record Entry(
            Change change,
            @Nullable Long position,
            KafkaPlace place,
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
    private final Locks locks;
    private int catalogChanges;
    private long events;
    private long unit;
    private int units;
    private boolean more;
    private boolean waiting;

    Batch(Source source, Publisher.Services services, Progress progress, int maxUnits, boolean thorough) {
        this.source = source;
        this.database = services.database();
        this.spill = services.spill();
        this.locks = services.locks();
        this.deadLetters = services.deadLetters();
        this.writer = services.writers().open(source.id(), source.format(), source.declarations());
        this.progress = progress;
        this.maxUnits = maxUnits;
        this.thorough = thorough;
    }

    /** How many source transactions it may take: fewer than all, where a later one is known to be at fault. */
    public int maxUnits() {
        return maxUnits;
    }

    /** Whether somebody waits for everything to be done, so that nothing may be put off. */
    public boolean isThorough() {
        return thorough;
    }

    public MirrorWriter writer() {
        return writer;
    }

    public Progress progress() {
        return progress;
    }

    public void progress(Progress next) {
        progress = next;
    }

    /** Says that another batch would find work at once. */
    public void more(boolean found) {
        more |= found;
    }

    /** Says that work will be there shortly, with no further record. */
    public void waiting() {
        waiting = true;
    }

    Publisher.Result result() {
        return new Publisher.Result(events, more, waiting);
    }

    public void apply(Spill.Selection selection, Gate gate) {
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
    public void warn(Spill.Row row, TableName table, String warning) {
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
            if (takesTooManyLocks(change) && units > 1) {
                throw new CutShort(units - 1);
            }
            chunk.add(entry);
            footprint.add(change);
            if (change instanceof RowChange changed) {
                note(changed);
            }
        }
    }

    /** A batch takes no more than half of PostgreSQL's lock table. */
    private boolean takesTooManyLocks(Change change) {
        return (changesCatalog(change) && ++catalogChanges > FEW_LOCKING_CHANGES)
                || (tables.add(change.table())
                        && tables.size() > FEW_LOCKING_CHANGES
                        && (long) tables.size() * LOCKS_PER_CHANGE > locks.capacity() / 2);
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
