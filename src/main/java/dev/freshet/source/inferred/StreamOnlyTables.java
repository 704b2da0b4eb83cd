package dev.freshet.source.inferred;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Position;
import dev.freshet.event.TableChange;
import dev.freshet.mirror.HandEdits;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.infer.Cascades;
import dev.freshet.mirror.write.MirrorWriter;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.WireFormat;
import dev.freshet.source.order.Progress;
import dev.freshet.source.parts.ChangeStream;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.publish.ChangeWriter;
import dev.freshet.source.publish.SourceTables;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.ErrorPolicy;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** The mirrors of a source with no connection. Its records and the configuration say what they are, and snapshots or exports fill them. */
@PerSource(SchemaOrigin.Records.class)
@RequiredArgsConstructor
final class StreamOnlyTables implements SourceTables {
    private final Source source;
    private final SourceStore store;
    private final ChangeStream stream;
    private final SourceStates states;
    private final DeadLetters deadLetters;
    private final HandEdits edits;
    private final AtomicLong incrementalRowAt =
            new AtomicLong(System.nanoTime() - StreamOnlyWriter.INCREMENTAL_LEAD.toNanos());

    @Override
    public void start(List<String> resharded) {
        if (!resharded.isEmpty()) {
            store.changeProgress(progress -> {
                MirrorWriter writer = store.writer();
                writer.mirrors().stream()
                        .filter(mirror -> resharded.contains(mirror.name().toString()))
                        .filter(mirror -> !writer.isEmpty(mirror) || progress.reached() != null)
                        .forEach(mirror -> writer.addDoubt(mirror, DoubtCode.OTHER_SHARD.of()));
            });
        }
    }

    /** Creates the mirrors that the configuration declares. A table that the stream has dropped since does not come back. One that cannot be created halts the source. */
    @Override
    public void createDeclared() {
        try {
            if (!source.declarations().isEmpty()) {
                store.withLockRetrying(() -> store.state().detached()
                        ? store.state().progress()
                        : store.changeProgress(this::createDeclared));
            }
        } catch (RuntimeException error) {
            if (!ErrorPolicy.isRecordsFault(error)) {
                throw error;
            }
            states.halt(source, ErrorPolicy.toHalt(error, ErrorCode.CANNOT_APPLY, null, null, null));
        }
    }

    /** Creates or describes the mirror of each declared table, and notes in the progress which have been created. */
    private void createDeclared(Progress progress) {
        MirrorWriter writer = store.writer();
        source.declarations().forEach((table, declared) -> {
            if (store.mirror(table).isPresent() || (declared.isWhole() && progress.declare(table))) {
                writer.applyCreate(
                                new TableChange.CreateTable(table, declared.definition(), declared.partitions(), true)
                                        .with(declared.foreignKeys()),
                                mirror -> false)
                        .filter(created -> !progress.expiredStarts().isEmpty())
                        .ifPresent(writer::doubtIfEmpty);
                writer.dropColumns(table, source.tables().skippedIn(table));
            }
        });
    }

    @Override
    public ChangeWriter writer(MirrorWriter mirrors, Progress progress) {
        return new StreamOnlyWriter(
                mirrors,
                progress,
                incrementalRowAt,
                SingletonSupplier.of(
                        () -> stream.keepsOrderAcrossTables() ? Cascades.Order.MAY_REPEAT : Cascades.Order.UNKNOWN),
                source.options().format() == WireFormat.CANAL_JSON);
    }

    @Override
    public void loadExport(TableName table, TableName from, @Nullable String position) {
        SourceStates.State state = store.state();
        Position at = checkedPosition(state, position);
        try {
            store.writer()
                    .load(
                            table,
                            from,
                            at,
                            source.tables().skippedIn(table),
                            source.options().timeZone().normalized());
        } catch (RuntimeException error) {
            throw error instanceof FreshetException || !SqlErrors.isPermanent(error)
                    ? error
                    : new FreshetException(
                            ErrorCode.INVALID_REQUEST,
                            "%s does not fit %s: %s".formatted(from, table, SqlErrors.message(error)),
                            error);
        }
        Halt halt = state.halt();
        if (!source.changeOrigin().hasCommitPositions()
                && halt != null
                && halt.place() != null
                && table.toString().equals(halt.table())) {
            // With no positions, nothing else would drop the record that asked for this load.
            deadLetters.add(source, halt);
        }
        deadLetters.markMended(source, table);
        store.mirror(table).ifPresent(mirror -> {
            edits.settle(mirror, false);
            store.changeProgress(
                    progress -> progress.settleExpiredStarts(mirror.log().id()));
        });
    }

    @Override
    public Status status(Progress progress, List<Mirror> mirrors) {
        boolean aheadOfStream = source.changeOrigin().hasCommitPositions()
                && mirrors.stream()
                        .map(Mirror::loadedAt)
                        .anyMatch(loaded -> loaded != null && loaded.isAfter(progress.reached()));
        return new Status(
                progress.isSnapshotting() || aheadOfStream,
                null,
                progress.notes().doubts(),
                List.of(),
                null);
    }

    /** Parses an export's position. It refuses the load if the source is running, or has published past that position. */
    private @Nullable Position checkedPosition(SourceStates.State state, @Nullable String position) {
        if (state.reads()) {
            throw ErrorCode.CONFLICT.error("The source " + source.name() + " is running. Pause it before a load.");
        }
        Position at = position == null ? null : Position.parse(position);
        Position published = state.progress().reached();
        if (at == null && source.changeOrigin().hasCommitPositions()) {
            throw ErrorCode.INVALID_REQUEST.error(
                    "load needs the position at which the export was taken: a commitTs or an LSN.");
        }
        if (at != null && published != null && published.isAfter(at)) {
            throw ErrorCode.CONFLICT.error(
                    "The source has published up to %d, past the export's position %d. Take a new export while it is paused."
                            .formatted(published.value(), at.value()));
        }
        return at;
    }
}
