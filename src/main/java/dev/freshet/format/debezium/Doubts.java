package dev.freshet.format.debezium;

import dev.freshet.event.Change;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.TableChange;
import dev.freshet.format.ValueRules;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Warnings of values that the connector may have changed on their way. */
final class Doubts {
    private static final Pattern DATED = Pattern.compile("Date|(Micro|Nano|Zoned)?Timestamp");

    /** The row, and then a warning for each such value. A column that is declared with an encoding is its author's word. */
    static List<Change> with(RowChange row, Payload payload, ValueRules values) {
        List<Change> changes = new ArrayList<>(List.of(row));
        for (int at = 0; at < row.after().size(); at++) {
            Shape.Field field = row.shape().fields().get(at);
            String text = row.after().get(at).text();
            DoubtCode cause = payload.binlogFile == null ? ofPostgres(field, text, payload) : ofMysql(field, text);
            if (cause != null
                    && (payload.binlogFile == null
                            || !values.encodings().containsKey(row.table() + "." + field.name()))) {
                changes.add(new TableChange.Warning(row.table(), cause.of(), field.name()));
            }
        }
        // The connector takes the thread from BEGIN. Before 3.7 it passes over XA START, which stands in its place;
        // before 3.0 other rows may lack it too.
        if (payload.lacksThread
                && payload.transaction != null
                && "mysql".equals(payload.connector)
                && String.valueOf(payload.version).startsWith("3.")
                && !"r".equals(payload.op)) {
            changes.add(new TableChange.Warning(row.table(), DoubtCode.XA_PREPARED.of()));
        }
        return changes;
    }

    private static @Nullable DoubtCode ofPostgres(Shape.Field field, String text, Payload payload) {
        return field.encoding().equals(Encodings.NAME) && text.isEmpty() && !"r".equals(payload.op)
                ? DoubtCode.EMPTY_NAME
                : null;
    }

    private static @Nullable DoubtCode ofMysql(Shape.Field field, String text) {
        if (text.startsWith("-") && field.encoding().equals("int64") && "bigint".equals(field.type())) {
            return DoubtCode.MAY_BE_UNSIGNED;
        }
        boolean epoch = text.equals("0") || text.equals("1970-01-01T00:00:00Z");
        return epoch
                        && !field.filledWithNull()
                        && DATED.matcher(field.encoding()).matches()
                ? DoubtCode.MAY_BE_ZERO_DATE
                : null;
    }
}
