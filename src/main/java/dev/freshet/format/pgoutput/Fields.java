package dev.freshet.format.pgoutput;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Position;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads the fields of one message, in order. Past its end it throws {@link BufferUnderflowException}. */
final class Fields {
    /** PostgreSQL counts microseconds from the year 2000. */
    private static final long EPOCH_MILLIS = 946_684_800_000L;

    private final ByteBuffer bytes;

    Fields(byte[] message) {
        this.bytes = ByteBuffer.wrap(message);
    }

    static FreshetException bad(String cause) {
        return ErrorCode.BAD_RECORD.error("A message of the replication slot cannot be read: " + cause + ".");
    }

    char letter() {
        return (char) Byte.toUnsignedInt(bytes.get());
    }

    /** A byte of flags. Returns the lowest. */
    boolean flag() {
        return (bytes.get() & 1) != 0;
    }

    int count() {
        return Short.toUnsignedInt(bytes.getShort());
    }

    /** An oid or a transaction's id. */
    long unsigned() {
        return Integer.toUnsignedLong(bytes.getInt());
    }

    Position.Lsn position() {
        return new Position.Lsn(bytes.getLong());
    }

    long millis() {
        return EPOCH_MILLIS + Math.floorDiv(bytes.getLong(), 1000);
    }

    /** It ends with a zero. */
    String name() {
        int start = bytes.position();
        int length = 0;
        while (bytes.get() != 0) {
            length++;
        }
        return new String(bytes.array(), start, length, UTF_8);
    }

    /** They follow their length. */
    byte[] counted() {
        byte[] read = new byte[length()];
        bytes.get(read);
        return read;
    }

    /** Text that follows its length. Null, and never copied, if it has more bytes than so many. */
    @Nullable
    String text(long longest) {
        int length = length();
        int start = bytes.position();
        bytes.position(start + length);
        return length > longest ? null : new String(bytes.array(), start, length, UTF_8);
    }

    private int length() {
        long length = unsigned();
        if (length > bytes.remaining()) {
            throw new BufferUnderflowException();
        }
        return (int) length;
    }
}
