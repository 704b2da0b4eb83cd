package dev.freshet.format.freshet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.event.Change;
import dev.freshet.event.TableChange;
import dev.freshet.format.TableRules;
import dev.freshet.format.ValueRules;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The messages in a PostgreSQL source's log that concern the service: the source script's DDL, and its own markers. */
@RequiredArgsConstructor
public final class LogicalMessages {
    private static final String ANNOUNCEMENT = "freshet";
    private static final Pattern MARKER = Pattern.compile("(\\d{1,18}) (\\d{1,18})");

    private final TableRules tables;
    private final ValueRules values;

    /** It makes no mirror of a table whose rows will never be delivered. */
    public List<Change> read(@Nullable String prefix, Supplier<byte[]> content, Predicate<TableName> delivered) {
        if (TableChange.Marker.PREFIX.equals(prefix)) {
            // Anybody may send a message with any prefix, so one that is no marker is passed over.
            Matcher marker = MARKER.matcher(new String(content.get(), UTF_8));
            return marker.matches()
                    ? List.of(new TableChange.Marker(Long.parseLong(marker.group(1)), Long.parseLong(marker.group(2))))
                    : List.of();
        }
        return ANNOUNCEMENT.equals(prefix) ? announcement(content.get(), delivered) : List.of();
    }

    private List<Change> announcement(byte[] json, Predicate<TableName> delivered) {
        List<Change> changes = new ArrayList<>();
        for (Operation operation : JsonInput.read(json, input -> input.list(() -> new Operation(input)))) {
            TableChange change = operation.tableChange(values);
            if (!(change instanceof TableChange.CreateTable create)
                    || delivered.test(create.table())
                    || create.partitions().stream()
                            .anyMatch(part -> part.leaf() != null && delivered.test(part.leaf()))) {
                tables.localize(change).ifPresent(changes::add);
            }
        }
        return changes;
    }
}
