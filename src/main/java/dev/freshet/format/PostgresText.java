package dev.freshet.format;

import static java.util.stream.Collectors.joining;

import dev.freshet.event.Value;
import dev.freshet.format.json.JsonInput;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/** Writes values in PostgreSQL's input syntax. */
public final class PostgresText {
    private static final DateTimeFormatter DAY = DateTimeFormatter.ofPattern("yyyy-MM-dd", Locale.ROOT);

    /** An array of any depth, from a JSON array. With {@code nested} off, an inner array is an element. */
    public static String array(Value array, boolean nested, Format.ValueReader element) {
        List<Value> values = JsonInput.read(array.text(), json -> json.list(json::value));
        StringJoiner text = new StringJoiner(",", "{", "}");
        for (Value value : values) {
            if (nested && value.isArray()) {
                text.add(array(value, true, element));
            } else {
                String read = value.isNull() ? null : element.read(value);
                text.add(read == null ? "NULL" : quoted(read));
            }
        }
        return text.toString();
    }

    public static String array(List<String> texts) {
        return texts.stream().map(PostgresText::quoted).collect(joining(",", "{", "}"));
    }

    private static String quoted(String element) {
        return '"' + element.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    public static String bytes(byte[] bytes) {
        return "\\x" + HexFormat.of().formatHex(bytes);
    }

    /** A bit string of the given length, or a longer one if the number needs it. */
    public static String bits(BigInteger number, int length) {
        String digits = number.toString(2);
        return "0".repeat(Math.max(0, length - digits.length())) + digits;
    }

    public static String date(LocalDate date) {
        return day(date) + era(date);
    }

    public static String timestamp(LocalDateTime time, String offset) {
        return day(time.toLocalDate()) + " " + time.toLocalTime() + offset + era(time.toLocalDate());
    }

    private static String day(LocalDate date) {
        return date.getYear() > 0 && date.getYear() < 10_000
                ? date.toString()
                : DAY.format(date).replace("+", "");
    }

    private static String era(LocalDate date) {
        return date.getYear() > 0 ? "" : " BC";
    }
}
