package dev.freshet.source.publish;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Change;
import dev.freshet.event.Footprint;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.mirror.MirrorInUse;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.ErrorPolicy;
import dev.freshet.source.state.Halt;
import java.util.ArrayList;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Writes changes to the mirrors in chunks of bounded size. A chunk that is refused is split until the one record at fault is found.
 */
@RequiredArgsConstructor
final class ChunkWriter {
    private static final int CHUNK_CHANGES = 20_000;

    /** {@code preceding} counts the source's transactions before its own. */
    private record Entry(Change change, @Nullable Position committed, SpilledEvent event, int preceding) {
        /** Returns whether this is the second half of a change of a row's key. */
        boolean isMove() {
            return change instanceof RowChange row && row.kind() == RowChange.Kind.MOVE;
        }
    }

    private final Source source;
    private final Database database;
    private final DeadLetters deadLetters;
    private final ChangeWriter writer;
    private final List<Entry> chunk = new ArrayList<>();
    private Footprint footprint = new Footprint();

    /** Gathers an event's changes, and writes the chunk whenever it is full. */
    void add(SpilledEvent event, @Nullable Position committed, int preceding) {
        for (Change change : event.changes()) {
            Entry entry = new Entry(change, committed, event, preceding);
            // The second half of a key change takes values from the first, so the two stay in one chunk.
            if ((chunk.size() >= CHUNK_CHANGES || footprint.bytes() >= Footprint.CHUNK_BYTES) && !entry.isMove()) {
                flush();
            }
            chunk.add(entry);
            footprint.add(change);
        }
    }

    /** Halts the source at an event, unless that may become a dead letter, or its table has been loaded past it. */
    void refuse(SpilledEvent event, @Nullable Position committed, FreshetException error, int preceding) {
        TableName table =
                event.changes().isEmpty() ? null : event.changes().get(0).table();
        if (table == null || !writer.holds(table, committed)) {
            deadLetterOrHalt(
                    ErrorPolicy.toHalt(error, ErrorCode.CANNOT_APPLY, event.kafkaPlace(), table, null), preceding);
        }
    }

    /** Writes the gathered changes to the mirrors. */
    void flush() {
        writeOrSplit(chunk);
        chunk.clear();
        footprint = new Footprint();
    }

    /** Writes changes under a savepoint. If they are refused, it writes each half in turn, until it has the one change at fault. */
    private void writeOrSplit(List<Entry> entries) {
        if (entries.isEmpty()) {
            return;
        }
        try {
            database.underSavepoint(() -> {
                entries.forEach(this::applyEntry);
                writer.flush();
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
                if (writer.recover(culprit.change(), SqlErrors.message(error))) {
                    return;
                }
                deadLetterOrHalt(
                        ErrorPolicy.toHalt(
                                error,
                                ErrorCode.CANNOT_APPLY,
                                culprit.event().kafkaPlace(),
                                culprit.change().table(),
                                culprit.event().statement()),
                        culprit.preceding());
            } else {
                writeOrSplit(entries.subList(0, middle));
                writeOrSplit(entries.subList(middle, entries.size()));
            }
        }
    }

    /** Hands one change to the writer, and cuts the publish short if somebody is reading the mirror that it alters. */
    private void applyEntry(Entry entry) {
        try {
            writer.apply(entry.change(), entry.event(), entry.committed());
        } catch (MirrorInUse inUse) {
            throw new PublishCutShort.Blocked(inUse, entry.event().place(), entry.preceding());
        }
    }

    /** Makes a refused record a dead letter if the source allows that, and otherwise cuts the publish short with a halt. */
    private void deadLetterOrHalt(Halt halt, int preceding) {
        deadLetters.deadLetterOrHalt(source, halt, null).ifPresent(standing -> {
            throw new PublishCutShort.Halting(standing, preceding);
        });
    }
}
