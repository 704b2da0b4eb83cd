package dev.freshet.source.state;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.order.KafkaPlace;
import java.time.DateTimeException;
import org.jspecify.annotations.Nullable;

/**
 * The one place that decides between trying again and stopping.
 *
 * <p>A fault of a record or of its data would come again, so it halts the source, or goes to the dead letters. Anything
 * else (a lost connection, a lock that was not got, a full disk) rolls the attempt back and is tried again. Nothing is
 * ever skipped without a dead letter.
 */
public final class ErrorPolicy {

    /** Returns whether a record or its data is at fault, so that trying again would fail in the same way. */
    public static boolean isRecordsFault(RuntimeException error) {
        return error instanceof FreshetException
                || error instanceof IllegalArgumentException
                || error instanceof ArithmeticException
                || error instanceof DateTimeException
                || SqlErrors.isPermanent(error);
    }

    /** Turns an error into the halt that names the record, its table and the statement. */
    public static Halt toHalt(
            RuntimeException error,
            ErrorCode otherwise,
            @Nullable KafkaPlace place,
            @Nullable TableName table,
            @Nullable String statement) {
        ErrorCode code = error instanceof FreshetException own && own.code() != ErrorCode.INVALID_REQUEST
                ? own.code()
                : otherwise;
        String cause =
                (error instanceof FreshetException || table == null ? "" : "The change does not fit " + table + ": ")
                        + SqlErrors.message(error);
        return new Halt(
                code,
                statement == null ? cause : cause + " The statement: " + statement,
                place,
                table == null ? null : table.toString(),
                otherwise != ErrorCode.BAD_RECORD);
    }

    /**
     * Returns whether {@code on-error: dead-letter} lets the source go on past this halt. It does not where the fault would come with every
     * record, nor where a transaction would wait for the record for ever.
     */
    static boolean mayBecomeDeadLetter(Source source, Halt halt) {
        boolean ofOneRecord = halt.code() == ErrorCode.BAD_RECORD
                || halt.code() == ErrorCode.CANNOT_APPLY
                || halt.code() == ErrorCode.LIMIT_EXCEEDED;
        return source.options().onError() == SourceOptions.OnError.DEAD_LETTER
                && ofOneRecord
                && (halt.stored() || source.options().transactionTopic() == null);
    }
}
