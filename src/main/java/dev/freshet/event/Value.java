package dev.freshet.event;

/** One column's value as the producer wrote it. What it means depends on the column's type, which is known for certain only when the change is applied. */
public record Value(Kind kind, String text) {
    public enum Kind {
        /** The producer did not send it. */
        ABSENT,
        NULL,
        /** A JSON string, unquoted. */
        STRING,
        /** Any other JSON, with every digit of its numbers. */
        JSON
    }

    public static final Value ABSENT = new Value(Kind.ABSENT, "");
    public static final Value NULL = new Value(Kind.NULL, "");

    public static Value string(String text) {
        return new Value(Kind.STRING, text);
    }

    public static Value json(String text) {
        return new Value(Kind.JSON, text);
    }

    public boolean isAbsent() {
        return kind == Kind.ABSENT;
    }

    public boolean isNull() {
        return kind == Kind.NULL;
    }

    public boolean isArray() {
        return kind == Kind.JSON && text.startsWith("[");
    }

    public boolean isObject() {
        return kind == Kind.JSON && text.startsWith("{");
    }
}
