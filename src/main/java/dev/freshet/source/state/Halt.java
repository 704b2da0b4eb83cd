package dev.freshet.source.state;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.KafkaPlace;
import org.jspecify.annotations.Nullable;

/**
 * Why a source has stopped.
 *
 * @param place of the record at fault, if there is one
 * @param stored whether that record is in the spill already; if not, what came before it is still published
 */
public record Halt(
        @JsonProperty("code") ErrorCode code,
        @JsonProperty("cause") String cause,
        @JsonProperty("place") @Nullable KafkaPlace place,
        @JsonProperty("table") @Nullable String table,
        @JsonProperty("stored") boolean stored) {

    public Halt {
        cause = Sql.storable(cause.length() > 4000 ? cause.substring(0, 4000) + "..." : cause);
    }

    /** Makes the halt for a stream that cannot be read on, through no fault of a record. The place is where it breaks off. */
    public static Halt ofStream(String cause, @Nullable KafkaPlace place) {
        return new Halt(ErrorCode.STREAM_BROKEN, cause, place, null, false);
    }

    /** Makes the error for a request to skip, where the source has not halted at a record. */
    public static FreshetException nothingToSkip(Source source) {
        return ErrorCode.CONFLICT.error(
                "The source " + source.name() + " is not halted at a record, so there is nothing to skip.");
    }

    public String message() {
        return place == null ? cause : "At " + place + ": " + cause;
    }
}
