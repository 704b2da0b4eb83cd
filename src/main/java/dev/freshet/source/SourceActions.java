package dev.freshet.source;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.format.debezium.DebeziumJson;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Intake;
import dev.freshet.source.kafka.RawRecords;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Progress;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** What an operator can do to a source. Each action holds the source's lock, so no publisher is half way meanwhile. */
@Component
public final class SourceActions {
    /** Of events that transactions may lack, until somebody acknowledges the loss. */
    private static final int ANY_NUMBER = Integer.MAX_VALUE / 2;

    private final Sources sources;
    private final Intake.Services intake;
    private final Publisher.Services publishing;
    private final RawRecords records;
    private final SourceStates states;

    SourceActions(Sources sources, Intake.Services intake, Publisher.Services publishing, RawRecords records) {
        this.sources = sources;
        this.intake = intake;
        this.publishing = publishing;
        this.records = records;
        this.states = intake.states();
    }

    public void pause(String name) {
        locked(name, (pipeline, state) -> states.set(pipeline.source, true, state.halt()));
    }

    /** Also tries a halting record again. */
    public void resume(String name) {
        locked(name, (pipeline, state) -> states.set(pipeline.source, false, null));
        sources.declareTables(sources.named(name).source);
    }

    public void skip(String name) {
        locked(name, (pipeline, state) -> {
            Source source = pipeline.source;
            Halt halt = state.halt();
            if (halt == null || halt.place() == null) {
                throw new FreshetException(
                        ErrorCode.CONFLICT,
                        "The source " + name + " is not halted at a record, so there is nothing to skip.");
            }
            states.set(source, false, null);
            if (halt.code() == ErrorCode.STREAM_BROKEN && !halt.stored()) {
                intake.deadLetters()
                        .add(
                                source,
                                new Halt(
                                        halt.code(),
                                        halt.message(),
                                        new KafkaPlace(
                                                halt.place().topic(),
                                                halt.place().partition(),
                                                -1 - halt.place().offset()),
                                        null,
                                        false),
                                null);
                forgetLostCursors(source, halt.place());
                states.save(source, state.progress().withLostEvents(ANY_NUMBER));
                return;
            }
            intake.deadLetters().add(source, halt, records.fetch(halt.place()));
            if (!halt.stored()) {
                states.save(source, pipeline.sequencer.skipped(halt.place(), state.progress()));
            }
        });
    }

    /** Lets Debezium transactions go on without events that are not in Kafka, as when they expired before the first start. */
    public void release(String name) {
        locked(name, (pipeline, state) -> {
            String awaited = pipeline.sequencer
                    .waitingFor(state.progress())
                    .filter(what -> pipeline.source.options().transactionTopic() != null)
                    .orElseThrow(() -> new FreshetException(
                            ErrorCode.CONFLICT, "No Debezium transaction of the source " + name + " is waiting."));
            states.save(
                    pipeline.source,
                    state.progress()
                            .withLostEvents(ANY_NUMBER)
                            .withWarning("The source was released from waiting for " + awaited
                                    + ", so its tables may be wrong."));
        });
    }

    /** Says that the tables have been put right, so that their views stop warning. */
    public void acknowledge(String name) {
        locked(name, (pipeline, state) -> {
            intake.deadLetters().mend(pipeline.source, null);
            writer(pipeline.source).clearWarnings();
            states.save(pipeline.source, state.progress().acknowledged());
        });
    }

    public void reset(String name) {
        locked(name, (pipeline, state) -> {
            Source source = pipeline.source;
            states.set(source, true, null);
            writer(source).reset();
            forgetStream(source.id());
            states.save(
                    source,
                    new Progress(null, Progress.Notes.NONE)
                            .withDeclared(state.progress().notes().declared()));
        });
    }

    /** Also for a source that has left the configuration. */
    public void detach(String name) {
        int id = states.id(name).orElseGet(() -> sources.named(name).source.id());
        publishing.locks().patientlyHolding(() -> publishing.mirrors().lockSource(id), () -> {
            states.detach(id);
            forgetStream(id);
            publishing.writers().dropAll(id);
        });
    }

    private void forgetStream(int sourceId) {
        intake.spill().clear(sourceId);
        intake.deadLetters().clear(sourceId);
        intake.cursors().deleteAll(intake.cursors().findBySourceId(sourceId));
    }

    /** The position is a commitTs or an LSN, as a number or as PostgreSQL prints it. */
    public void load(String name, TableName table, TableName from, @Nullable String position) {
        locked(name, (pipeline, state) -> {
            Source source = pipeline.source;
            if (state.reads()) {
                throw new FreshetException(
                        ErrorCode.CONFLICT, "The source " + name + " is running. Pause it before a load.");
            }
            Long at = position == null ? null : parse(position);
            Long published = state.progress().published();
            if (at == null && source.options().hasCommitPositions()) {
                throw new FreshetException(
                        ErrorCode.INVALID_REQUEST,
                        "load needs the position at which the export was taken: a commitTs or an LSN.");
            }
            if (at != null && published != null && published > at) {
                throw new FreshetException(
                        ErrorCode.CONFLICT,
                        "The source has published up to %d, past the export's position %d. Take a new export while it is paused."
                                .formatted(published, at));
            }
            try {
                writer(source)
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
            if (!source.options().hasCommitPositions()
                    && halt != null
                    && halt.place() != null
                    && table.toString().equals(halt.table())) {
                // No position will drop the record that asked for this load.
                intake.deadLetters().add(source, halt, records.fetch(halt.place()));
            }
            intake.deadLetters().mend(source, table);
        });
    }

    /** A partition with no cursor is read from its beginning. */
    private void forgetLostCursors(Source source, KafkaPlace place) {
        var topic = intake.topics().describe(List.of(place.topic())).get(place.topic());
        intake.cursors()
                .deleteAll(intake.cursors().findBySourceId(source.id()).stream()
                        .filter(cursor -> cursor.partition().equals(place.topicPartition())
                                || (topic != null
                                        && cursor.partition().topic().equals(place.topic())
                                        && !cursor.topicId()
                                                .equals(topic.topicId().toString())))
                        .toList());
    }

    private static long parse(String position) {
        Matcher lsn = Pattern.compile("(\\p{XDigit}{1,7})/(\\p{XDigit}{1,8})").matcher(position);
        if (lsn.matches()) {
            return (Long.parseLong(lsn.group(1), 16) << 32) + Long.parseLong(lsn.group(2), 16);
        }
        Matcher binlog = Pattern.compile(".*\\.(\\d{1,7}):(\\d{1,11})").matcher(position);
        if (binlog.matches()) {
            // An event that begins at the position is the first that the export lacks.
            return DebeziumJson.binlogPosition(Long.parseLong(binlog.group(1)), Long.parseLong(binlog.group(2))) - 1;
        }
        if (!position.matches("\\d{1,18}")) {
            throw new FreshetException(
                    ErrorCode.INVALID_REQUEST,
                    "The position '" + position + "' is neither a commitTs nor an LSN, such as 16/B374D848.");
        }
        return Long.parseLong(position);
    }

    private MirrorWriter writer(Source source) {
        return publishing.writers().open(source.id(), source.format(), source.declarations());
    }

    private void locked(String name, BiConsumer<Pipeline, SourceStates.State> action) {
        Pipeline pipeline = sources.named(name);
        publishing
                .locks()
                .patientlyHolding(
                        () -> {
                            publishing.mirrors().lockSource(pipeline.source.id());
                            publishing
                                    .database()
                                    .execute("SELECT FROM freshet.source WHERE id = " + pipeline.source.id()
                                            + " FOR NO KEY UPDATE");
                        },
                        () -> action.accept(pipeline, states.of(pipeline.source)));
        pipeline.stored.raise();
        publishing.scheduler().nudge();
    }
}
