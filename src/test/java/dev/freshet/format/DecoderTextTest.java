package dev.freshet.format;

import static java.util.stream.Collectors.joining;

import dev.freshet.FreshetException;
import dev.freshet.event.Change;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.rig.TextFiles;
import dev.freshet.source.config.WireFormat;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Records, one a line, and their events, against the files in {@code records}. A file's name begins with its format. */
class DecoderTextTest {
    @TestFactory
    Stream<DynamicTest> records() throws IOException {
        return TextFiles.in("records", (name, records) -> {
            Format format = Decoding.format(WireFormat.valueOf(
                    name.replaceFirst("-json.*", "_json").replace(".txt", "").toUpperCase(Locale.ROOT)));
            return records.lines().map(record -> events(format, record)).collect(joining("\n\n"));
        });
    }

    private static String events(Format format, String record) {
        try {
            List<Event> events = Decoding.decode(format, record);
            return events.isEmpty()
                    ? "No event"
                    : events.stream().map(event -> text(format, event)).collect(joining("\n"));
        } catch (FreshetException refusal) {
            return refusal.code() + " " + refusal.getMessage();
        }
    }

    private static String text(Format format, Event event) {
        return event instanceof Event.Changes changes
                ? changes.order()
                        + changes.changes().stream()
                                .map(change -> "\n  " + text(format, change))
                                .collect(joining())
                : event.toString();
    }

    private static String text(Format format, Change change) {
        return change instanceof RowChange row
                ? "%s %s (%s) -> (%s)%s"
                        .formatted(
                                row.kind(),
                                row.table(),
                                image(format, row, row.before()),
                                image(format, row, row.after()),
                                row.snapshot() == null ? "" : " " + row.snapshot())
                : change.toString();
    }

    /** A value whose type the record gives is shown as PostgreSQL would get it. */
    private static String image(Format format, RowChange row, List<Value> image) {
        return IntStream.range(0, image.size())
                .mapToObj(at -> {
                    Shape.Field field = row.shape().fields().get(at);
                    Value value = image.get(at);
                    if (value.isAbsent() || value.isNull()) {
                        return field.name() + " " + value.kind();
                    }
                    return field.type() == null
                            ? field.name() + " " + value.text()
                            : field.name() + " '"
                                    + format.reader(field, new ColumnDefinition(field.name(), field.type()))
                                            .read(value) + "'::" + field.type();
                })
                .collect(joining(", "));
    }
}
