package dev.freshet.event;

import dev.freshet.ErrorCode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A place in the order of a source's commits. Each kind packs into one number that keeps its order, and that number is what is
 * stored. Compare positions with {@link #isAfter}: {@code equals} tells kinds apart.
 */
public sealed interface Position {
    /** PostgreSQL's log sequence number. */
    record Lsn(long value) implements Position {}

    /** TiDB's commit timestamp. */
    record CommitTs(long value) implements Position {
        /** It begins with the time, and ends in a counter of 18 bits. */
        public static long millis(Position commit) {
            return commit.value() >> 18;
        }
    }

    /** A file of MySQL's binlog, and an offset in it. */
    record Binlog(long value) implements Position {
        public Binlog(long file, long offset) {
            this((file << 39) + offset);
        }
    }

    /** For a commit that has no position of its source: a number in the order in which such commits arrived. */
    record Arrival(long value) implements Position {}

    /** A number from a control table or a request. It is of whichever kind its source has. */
    record Plain(long value) implements Position {}

    long value();

    /** Null stands before every position. Two kinds have no order between them. */
    default boolean isAfter(@Nullable Position other) {
        if (other != null && getClass() != other.getClass() && !(this instanceof Plain || other instanceof Plain)) {
            throw new IllegalStateException(this + " and " + other + " cannot be compared");
        }
        return other == null || value() > other.value();
    }

    static @Nullable Position ofStored(@Nullable Long value) {
        return value == null ? null : new Plain(value);
    }

    static @Nullable Long toStored(@Nullable Position position) {
        return position == null ? null : position.value();
    }

    /** The position of an export, as its source prints it. */
    static Position parse(String text) {
        Matcher lsn = Pattern.compile("(\\p{XDigit}{1,7})/(\\p{XDigit}{1,8})").matcher(text);
        if (lsn.matches()) {
            return new Lsn((Long.parseLong(lsn.group(1), 16) << 32) + Long.parseLong(lsn.group(2), 16));
        }
        Matcher binlog = Pattern.compile(".*\\.(\\d{1,7}):(\\d{1,11})").matcher(text);
        if (binlog.matches()) {
            // An event that begins at the position is the first that the export lacks.
            return new Binlog(Long.parseLong(binlog.group(1)), Long.parseLong(binlog.group(2)) - 1);
        }
        if (!text.matches("\\d{1,18}")) {
            throw ErrorCode.INVALID_REQUEST.error(
                    "The position '" + text
                            + "' is neither a commitTs nor an LSN, such as 16/B374D848, nor a binlog position, such as binlog.000002:157.");
        }
        return new Plain(Long.parseLong(text));
    }
}
