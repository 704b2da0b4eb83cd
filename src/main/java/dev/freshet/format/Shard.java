package dev.freshet.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.Value;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.TableName;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One installation's share of a table: the rows whose column hashes to {@code index}, of {@code count}.
 *
 * <p>The hash is part of the stored format. It is the first four bytes of the SHA-256 of the value's text, unsigned. That text has no trailing spaces,
 * a number's has no zeros that do not count, and NULL's is empty. So 42, 42.00 and '42' go to the same shard.
 */
public record Shard(String column, int count, int index) {
    private static final Pattern NUMBER = Pattern.compile("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,5})?");
    private static final Pattern WHOLE = Pattern.compile("0|[1-9]\\d*");
    private static final Pattern UUID_DIGITS = Pattern.compile("\\{?(\\p{XDigit}{4}-?){8}}?");

    /** Why the column cannot place rows, if it cannot. Equal values of any other type may be written in different ways. */
    public Optional<String> obstacle(TableName table, TableDefinition definition) {
        return definition
                        .column(column)
                        .filter(found -> found.generated() == null
                                && found.typed().type().deterministic()
                                && (found.origin() == null
                                        || !found.origin().carried().equals("money")))
                        .map(found -> found.typed().type())
                        .filter(type ->
                                isNumber(type) || type.isString() || type.base().equals("uuid"))
                        .isPresent()
                ? Optional.empty()
                : Optional.of(
                        "The shard of %s needs a column %s that holds integers, numerics, text or UUIDs, and is not generated."
                                .formatted(table, column));
    }

    /** Whether a value, in PostgreSQL's input syntax, is this shard's. */
    public boolean owns(@Nullable String value, ColumnType type) {
        return owns(
                value == null
                        ? ""
                        : isNumber(type)
                                ? asNumber(value.strip())
                                : type.base().equals("uuid") ? asUuid(value.strip()) : asText(value));
    }

    /** The same as a condition on an expression. It also runs on the source. */
    public String condition(String value, ColumnType type) {
        return "('x' || encode(substr(sha256(convert_to(coalesce(rtrim(%s::text), ''), 'UTF8')), 1, 4), 'hex'))::bit(32)::bigint %% %s = %s"
                .formatted(isNumber(type) ? "trim_scale((" + value + ")::numeric)" : "(" + value + ")", count, index);
    }

    /** Whether text is another shard's, whichever type its column turns out to have. */
    public boolean surelyDisowns(String text) {
        boolean plain = WHOLE.matcher(text).matches()
                || (text.indexOf('\0') < 0
                        && !text.startsWith("-")
                        && text.equals(text.strip())
                        && asNumber(text).equals(text)
                        && asUuid(text).equals(text));
        return plain && !owns(text);
    }

    /**
     * Whether a change is no concern of this shard, given which values are another's.
     * Debezium makes up the columns of an old row that are not in the key, so such a delete is every shard's.
     *
     * @param key the table's; null where it is not known
     * @param upserts whether an insert may replace a row that this shard has
     */
    public boolean passesOver(RowChange row, @Nullable List<String> key, boolean upserts, Predicate<Value> foreign) {
        Value before = valueIn(row, row.before());
        Value after = valueIn(row, row.after());
        List<String> identity = row.shape().key();
        boolean identifies = (key != null && (key.isEmpty() || key.contains(column)))
                || (identity != null && identity.contains(column));
        boolean left = !before.isAbsent()
                && foreign.test(before)
                && (identifies || before.equals(after) || (identity == null && !before.isNull()));
        return switch (row.kind()) {
            case INSERT, MOVE -> !after.isAbsent() && foreign.test(after) && (identifies || !upserts);
            case UPDATE ->
                after.isAbsent()
                        ? left
                        : foreign.test(after)
                                && (left || (identifies && row.before().isEmpty()));
            case DELETE -> left;
        };
    }

    /** What a change that is not passed over does here. A row that moves between shards goes from one, and comes to the other. */
    public RowChange within(RowChange row, List<String> key, Predicate<Value> foreign) {
        Value before = valueIn(row, row.before());
        Value after = valueIn(row, row.after());
        if (row.kind() == RowChange.Kind.DELETE) {
            return row;
        } else if (after.isAbsent() && (before.isAbsent() || row.kind() == RowChange.Kind.INSERT)) {
            throw ValueRules.refusal(
                    "A change of %s lacks the column %s, which places it in a shard.".formatted(row.table(), column));
        } else if (!after.isAbsent() && foreign.test(after)) {
            List<Value> old = IntStream.range(0, row.after().size())
                    .mapToObj(
                            at -> row.before().isEmpty() || row.before().get(at).isAbsent()
                                    ? row.after().get(at)
                                    : row.before().get(at))
                    .toList();
            return new RowChange(RowChange.Kind.DELETE, row.shape(), key.isEmpty() ? row.before() : old, List.of());
        } else if (key.isEmpty() && !before.isAbsent() && foreign.test(before)) {
            return new RowChange(
                    RowChange.Kind.INSERT,
                    row.shape(),
                    List.of(),
                    IntStream.range(0, row.after().size())
                            .mapToObj(at -> row.after().get(at).isAbsent()
                                    ? row.before().get(at)
                                    : row.after().get(at))
                            .toList());
        }
        return row;
    }

    public Optional<Shape.Field> fieldOf(Shape shape) {
        return shape.fields().stream()
                .filter(field -> field.name().equals(column))
                .findFirst();
    }

    private Value valueIn(RowChange row, List<Value> image) {
        for (int at = 0; at < image.size(); at++) {
            if (row.shape().fields().get(at).name().equals(column)) {
                return image.get(at);
            }
        }
        return Value.ABSENT;
    }

    private boolean owns(String canonical) {
        try {
            return Integer.toUnsignedLong(ByteBuffer.wrap(
                                            MessageDigest.getInstance("SHA-256").digest(canonical.getBytes(UTF_8)))
                                    .getInt())
                            % count
                    == index;
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    private static boolean isNumber(ColumnType type) {
        return type.isInteger() || type.base().equals("numeric");
    }

    private static String asNumber(String text) {
        return NUMBER.matcher(text).matches()
                ? new BigDecimal(text).stripTrailingZeros().toPlainString()
                : text;
    }

    private static String asUuid(String text) {
        return UUID_DIGITS.matcher(text).matches()
                ? text.toLowerCase(Locale.ROOT)
                        .replaceAll("[-{}]", "")
                        .replaceFirst("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
                : text;
    }

    private static String asText(String text) {
        return text.replaceFirst("(?<! ) ++\\z", "");
    }
}
