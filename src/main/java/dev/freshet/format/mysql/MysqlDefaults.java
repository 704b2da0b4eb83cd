package dev.freshet.format.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.FreshetException;
import dev.freshet.event.Value;
import dev.freshet.format.PostgresText;
import dev.freshet.format.ValueRules;
import dev.freshet.format.mysql.MysqlTokens.Kind;
import dev.freshet.format.mysql.MysqlTokens.Token;
import dev.freshet.postgres.sql.ColumnType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.text.Collator;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a table's rows hold in a column that is added with a constant default. The binlog has the constant as it was written,
 * and the server stores it in the type's own form: {@code YEAR DEFAULT 24} is 2024. A form whose result is not certain is refused.
 */
record MysqlDefaults(MysqlType type, Token constant) {
    private static final Pattern NUMBER = Pattern.compile("[-+]?(?:\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,3})?");
    private static final List<Pattern> TIMES = Stream.of(
                    "(-?)(\\d{1,2}) (\\d{1,2})(?::(\\d{1,2}))?(?::(\\d{1,2})(\\.\\d+)?)?",
                    "(-?)()(\\d{1,3}):(\\d{1,2})(?::(\\d{1,2})(\\.\\d+)?)?",
                    "(-?)()(\\d{0,3}?)(\\d{0,2}?)(\\d{1,2})(\\.\\d+)?")
            .map(Pattern::compile)
            .toList();
    private static final List<Pattern> DATES = Stream.of(
                    "(\\d{4}|\\d\\d)\\p{Punct}(\\d\\d?)\\p{Punct}(\\d\\d?)(?:[ T](\\d\\d?)(?::(\\d\\d?)(?::(\\d\\d?)(\\.\\d+)?)?)?)?",
                    "(\\d{4}|\\d\\d)(\\d\\d)(\\d\\d)(?:(\\d\\d)(\\d\\d)(\\d\\d)(\\.\\d+)?)?")
            .map(Pattern::compile)
            .toList();

    /** In PostgreSQL's input syntax. */
    @Nullable
    String stored(ValueRules rules) {
        ColumnType column = ColumnType.of(requireNonNull(type.postgres()));
        if (column.name().equals("bytea")) {
            return bytes();
        }
        if (type.name().equals("bit")) {
            return bits();
        }
        if (type.isLabelled()) {
            return labels();
        }
        if (type.name().equals("year")) {
            return year();
        }
        if (column.isInteger() || column.base().matches("numeric|real|double precision")) {
            return number(column);
        }
        String text = switch (type.name()) {
            case "time" -> time();
            case "date", "datetime", "timestamp" -> date();
            case "uuid" -> text().replace("-", "");
            case "char", "nchar", "character" -> MysqlType.unpadded(text());
            // Only blanks can be past its length, or the server would have refused them.
            case "varchar", "nvarchar" -> firstCharacters(text(), size(0, Integer.MAX_VALUE));
            default -> text();
        };
        return column.name().matches("uuid|inet")
                ? text
                : type.reader(column, rules).read(Value.string(text));
    }

    private String bytes() {
        String text = constant.text();
        byte[] bytes = constant.kind() == Kind.HEX
                ? HexFormat.of().parseHex("0".repeat(text.length() % 2) + text)
                : text().getBytes(UTF_8);
        // BINARY(n) is padded with zeros.
        int padded = type.name().equals("binary") ? Math.min(255, size(0, 1)) : 0;
        return PostgresText.bytes(Arrays.copyOf(bytes, Math.max(bytes.length, padded)));
    }

    private String bits() {
        return type.bits(
                switch (constant.kind()) {
                    case BITS -> new BigInteger("0" + constant.text(), 2);
                    case HEX -> new BigInteger("0" + constant.text(), 16);
                    case STRING -> new BigInteger(1, constant.text().getBytes(UTF_8));
                    default -> rounded(0).toBigInteger();
                });
    }

    /** A set has each of its labels once, in the type's order. */
    private String labels() {
        if (constant.kind() != Kind.STRING) {
            throw uncertain();
        }
        String text = MysqlType.unpadded(constant.text());
        if (type.name().equals("enum")) {
            return label(text);
        }
        List<String> chosen = text.isEmpty()
                ? List.of()
                : Stream.of(text.split(",", -1)).map(this::label).toList();
        return type.arguments().stream().filter(chosen::contains).collect(joining(","));
    }

    /** The server has found one under the column's collation. It is the only one that differs in no more than case and accents. */
    private String label(String written) {
        if (type.arguments().contains(written)) {
            return written;
        }
        Collator loosest = Collator.getInstance(Locale.ROOT);
        loosest.setStrength(Collator.PRIMARY);
        List<String> alike = type.arguments().stream()
                .filter(label -> loosest.equals(label, written))
                .toList();
        if (alike.size() != 1) {
            throw uncertain();
        }
        return alike.get(0);
    }

    /** The number 0 and the string '0000' are the zero year, and '0' is 2000. */
    private String year() {
        int year = rounded(0).intValue();
        boolean zero = year == 0 && (constant.kind() != Kind.STRING || text().length() == 4);
        return String.valueOf(zero ? 0 : withCentury(year));
    }

    private String number(ColumnType column) {
        if (column.isInteger() || column.base().equals("numeric")) {
            return rounded(size(1, 0)).toPlainString();
        }
        // FLOAT(m,d) rounds in binary.
        if (exact().stripTrailingZeros().scale() > size(1, Integer.MAX_VALUE)) {
            throw uncertain();
        }
        return exact().toString();
    }

    private String time() {
        Matcher time = matching(TIMES, text());
        return String.format(
                Locale.ROOT,
                "%s%d:%02d:%02d%s",
                time.group(1),
                24 * part(time, 2) + part(time, 3),
                part(time, 4),
                part(time, 5),
                fraction(time.group(6)));
    }

    private String date() {
        Matcher date = matching(DATES, text().equals("0") ? "00000000" : text());
        boolean zero = part(date, 1) + part(date, 2) + part(date, 3) == 0;
        String text = String.format(
                Locale.ROOT,
                "%04d-%02d-%02d %02d:%02d:%02d%s",
                zero || date.group(1).length() == 4 ? part(date, 1) : withCentury(part(date, 1)),
                part(date, 2),
                part(date, 3),
                part(date, 4),
                part(date, 5),
                part(date, 6),
                fraction(date.group(7)));
        return type.name().equals("date") ? text.substring(0, 10) : text;
    }

    /** MySQL rounds the digits that the type has no room for, and MariaDB cuts them off. They agree below a half. */
    private String fraction(@Nullable String written) {
        int length = 1 + size(0, 0);
        if (written != null && written.length() > length && written.charAt(length) >= '5') {
            throw uncertain();
        }
        return written == null || length == 1 ? "" : firstCharacters(written, length);
    }

    /** A number becomes the text that the server prints for it. */
    private String text() {
        if (constant.kind() == Kind.STRING) {
            return constant.text();
        }
        if (constant.kind() != Kind.NUMBER || isDouble()) {
            throw uncertain();
        }
        return exact().toPlainString();
    }

    /** A number with an exponent is a double, which rounds in binary. */
    private BigDecimal rounded(int scale) {
        if (isDouble() && (exact().stripTrailingZeros().scale() > scale || exact().precision() > 15)) {
            throw uncertain();
        }
        return exact().setScale(Math.min(scale, 38), RoundingMode.HALF_UP);
    }

    private boolean isDouble() {
        return constant.kind() == Kind.NUMBER && constant.text().matches(".*[eE].*");
    }

    private BigDecimal exact() {
        if (constant.kind() == Kind.BITS) {
            return new BigDecimal(new BigInteger("0" + constant.text(), 2));
        }
        // MariaDB takes x'31' for the string '1', and MySQL for 49.
        if (constant.kind() == Kind.HEX) {
            throw uncertain();
        }
        return new BigDecimal(matching(List.of(NUMBER), constant.text()).group());
    }

    private Matcher matching(List<Pattern> forms, String text) {
        return forms.stream()
                .map(form -> form.matcher(text.strip()))
                .filter(Matcher::matches)
                .findFirst()
                .orElseThrow(this::uncertain);
    }

    private int size(int argument, int otherwise) {
        return argument < type.arguments().size()
                ? Integer.parseInt(type.arguments().get(argument))
                : otherwise;
    }

    private FreshetException uncertain() {
        return ValueRules.refusal(
                "the server converted its default " + constant.text() + " to " + type.name() + " by rules of its own");
    }

    private static int part(Matcher found, int group) {
        return Integer.parseInt("0" + requireNonNullElse(found.group(group), ""));
    }

    private static int withCentury(int year) {
        return year + (year < 70 ? 2000 : year < 100 ? 1900 : 0);
    }

    private static String firstCharacters(String text, int most) {
        return text.substring(0, text.offsetByCodePoints(0, Math.min(most, text.codePointCount(0, text.length()))));
    }
}
