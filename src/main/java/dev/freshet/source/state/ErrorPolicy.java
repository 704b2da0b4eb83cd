package dev.freshet.source.state;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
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
    private ErrorPolicy() {}

    public static boolean isRecordsFault(RuntimeException error) {
        return error instanceof FreshetException
                || error instanceof IllegalArgumentException
                || error instanceof ArithmeticException
                || error instanceof DateTimeException
                || SqlErrors.isPermanent(error);
    }

    public static Halt halt(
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
     * Whether {@code on-error: dead-letter} may pass over it unasked. Not where the fault is the stream's or the mirror's
     * and would come with every record, nor where a transaction would wait for it for ever.
     */
    static boolean passesOver(Source source, Halt halt) {
        boolean ofOneRecord = halt.code() == ErrorCode.BAD_RECORD
                || halt.code() == ErrorCode.CANNOT_APPLY
                || halt.code() == ErrorCode.LIMIT_EXCEEDED;
        return source.options().onError() == SourceOptions.OnError.DEAD_LETTER
                && ofOneRecord
                && (halt.stored() || source.options().transactionTopic() == null);
    }
}
