package dev.freshet.control;

import dev.freshet.ErrorCode;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the fields of a flat request body. */
public final class Fields {

    /** A list is a comma-separated string. */
    public static List<String> list(@Nullable String text) {
        return text == null
                ? List.of()
                : Stream.of(text.split(",", -1))
                        .map(String::strip)
                        .filter(item -> !item.isEmpty())
                        .toList();
    }

    /** Null is "all", and an empty list is refused rather than taken for that. */
    public static List<String> partitions(@Nullable String text) {
        if (text != null && list(text).isEmpty()) {
            throw ErrorCode.INVALID_REQUEST.error("The field partitions names none. Leave it out to mean all of them.");
        }
        return list(text);
    }

    public static <T> T required(@Nullable T value, String field) {
        if (value == null) {
            throw ErrorCode.INVALID_REQUEST.error("The field " + field + " is missing.");
        }
        return value;
    }
}
