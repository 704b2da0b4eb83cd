package dev.freshet.mirror;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.sql.TableName;

/** The errors with which a change of a mirror halts its source. */
public final class MirrorErrors {

    /** Makes the error for a change whose effect on a table's rows the stream does not tell. */
    public static FreshetException unreproducible(TableName table, String cause) {
        return ErrorCode.CANNOT_REPRODUCE.error(
                "%s. The rows of %s cannot be known from the stream: export the table, and fill its mirror with the action load."
                        .formatted(cause, table));
    }

    /** Makes the error for a name that a mirror cannot have, because something else has it. */
    public static FreshetException nameTaken(String cause) {
        return ErrorCode.NAME_TAKEN.error(
                cause + ". Mirror the schema under another name with schemas, or exclude the table.");
    }
}
