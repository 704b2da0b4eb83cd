package dev.freshet.mirror.ddl;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.postgres.sql.ColumnType;
import java.util.List;

/** Which changes of a column's type keep its values. */
public final class Conversions {
    private static final List<String> INTEGERS = List.of("smallint", "integer", "bigint");
    private static final List<Integer> INTEGER_DIGITS = List.of(5, 10, 19);

    /** Whether a column must take the second type, lest values of that type be refused or rounded. */
    public static boolean isWider(String type, String wider) {
        ColumnType from = ColumnType.of(type);
        ColumnType to = ColumnType.of(wider);
        if (from.isInteger() && to.isInteger()) {
            return INTEGERS.indexOf(wider) > INTEGERS.indexOf(type);
        }
        if (from.base().startsWith("timestamp") && from.base().equals(to.base())) {
            return precision(to) > precision(from);
        }
        if (type.equals("real")) {
            return wider.equals("double precision");
        }
        if (!to.base().equals("numeric")
                || !(from.isInteger() || from.base().equals("numeric"))
                || type.equals("numeric")) {
            return false;
        }
        if (to.modifiers().isEmpty()) {
            return from.isInteger();
        }
        int scale = from.isInteger() ? 0 : from.modifiers().get(1);
        int whole = from.isInteger()
                ? INTEGER_DIGITS.get(INTEGERS.indexOf(type))
                : from.modifiers().get(0) - scale;
        int widerScale = to.modifiers().get(1);
        return widerScale > scale || to.modifiers().get(0) - widerScale > whole;
    }

    /** Returns whether a change to a type that is not wider may have altered the values. A narrower integer holds the same ones, or the source would have refused it. */
    public static boolean mayChangeValues(String type, String sent) {
        ColumnType from = ColumnType.of(type);
        ColumnType to = ColumnType.of(sent);
        if (from.base().equals("numeric") && to.base().equals("numeric")) {
            return !from.modifiers().isEmpty()
                    && !to.modifiers().isEmpty()
                    && to.modifiers().get(1) < from.modifiers().get(1);
        }
        return !from.base().equals(to.base()) && !(from.isInteger() && to.isInteger());
    }

    /** Whether PostgreSQL's cast gives what MySQL's ALTER TABLE does. */
    static boolean isSameInMysql(ColumnDefinition old, ColumnDefinition changed) {
        String was = requireNonNullElse(old.sourceType(), "");
        String now = requireNonNullElse(changed.sourceType(), "");
        if (now.startsWith("enum") || now.startsWith("set")) {
            // A number picks a label, and a set is printed in the order of its labels.
            return old.typed().type().isString()
                    && (!was.startsWith("set") || now.startsWith(was.substring(0, was.length() - 1)));
        }
        boolean paddedOrRounded =
                now.matches("(binary|bit)\\b.*") || (now.matches("time\\b.*") && now.compareTo(was) < 0);
        return (!paddedOrRounded || was.isEmpty() || was.equals(now)) && isSameCast(old.type(), changed.type());
    }

    private static int precision(ColumnType timestamp) {
        return timestamp.modifiers().isEmpty() ? 6 : timestamp.modifiers().get(0);
    }

    /** Returns whether MySQL and PostgreSQL convert values between these two types alike. */
    private static boolean isSameCast(String type, String changed) {
        ColumnType from = ColumnType.of(type);
        ColumnType to = ColumnType.of(changed);
        boolean exact = from.isInteger() || from.base().equals("numeric");
        return from.base().equals(to.base())
                || (exact && (to.isInteger() || to.base().equals("numeric")))
                || ((exact || from.isString()) && to.isString())
                || (type.equals("date") && to.base().equals("timestamp without time zone"));
    }
}
