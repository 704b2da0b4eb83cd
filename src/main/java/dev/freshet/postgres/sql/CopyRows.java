package dev.freshet.postgres.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/** Rows in the text format of COPY. */
public final class CopyRows {
    private final StringBuilder text = new StringBuilder();
    private boolean rowStarted;

    public CopyRows add(@Nullable String value) {
        separate();
        if (value == null) {
            text.append("\\N");
            return this;
        }
        int copied = 0;
        for (int at = 0; at < value.length(); at++) {
            char character = value.charAt(at);
            if (character == '\\' || character == '\t' || character == '\n' || character == '\r') {
                text.append(value, copied, at).append('\\');
                text.append(character == '\t' ? 't' : character == '\n' ? 'n' : character == '\r' ? 'r' : '\\');
                copied = at + 1;
            }
        }
        text.append(value, copied, value.length());
        return this;
    }

    public CopyRows add(long value) {
        separate();
        text.append(value);
        return this;
    }

    public CopyRows addOptional(@Nullable Object value) {
        return add(value == null ? null : value.toString());
    }

    public void endRow() {
        text.append('\n');
        rowStarted = false;
    }

    public boolean isEmpty() {
        return text.isEmpty();
    }

    public byte[] bytes() {
        return text.toString().getBytes(UTF_8);
    }

    private void separate() {
        if (rowStarted) {
            text.append('\t');
        }
        rowStarted = true;
    }
}
