package dev.freshet.format.debezium;

import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.postgres.sql.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import lombok.RequiredArgsConstructor;

/** Finds the table of a record that does not name it: a tombstone, an unwrapped row, or one of Flink's. */
@RequiredArgsConstructor
final class RecordTables {
    private static final int REMEMBERED = 10_000;

    /** The field that ByLogicalTableRouter adds to the key, with the topic that the table would have had. */
    static final String ROUTED_FROM = "__dbz__physicalTableIdentifier";

    private final Map<String, TableName> declared;

    /** By origin. It is empty for one that has brought several tables. */
    private final Map<String, Optional<TableName>> seen = new HashMap<>();

    /** A topic's name may spell its table otherwise, so a record that names its table speaks for those that do not. */
    void learn(Format.Message message, Converter.Row key, TableName table) {
        if (seen.size() > REMEMBERED) {
            seen.clear();
        }
        seen.merge(
                origin(message, key), Optional.of(table), (known, now) -> known.equals(now) ? known : Optional.empty());
    }

    /** By the source's name for it. */
    Optional<TableName> of(Format.Message message, Converter.Row key) {
        String origin = origin(message, key);
        List<String> parts = List.of(origin.split("\\.", -1));
        return Optional.ofNullable(declared.get(message.topic()))
                .or(() -> seen.getOrDefault(
                        origin,
                        parts.size() < 3
                                ? Optional.empty()
                                : Optional.of(
                                        new TableName(parts.get(parts.size() - 2), parts.get(parts.size() - 1)))));
    }

    static String unknown(Format.Message message) {
        return "The record does not name its table. Give the table the topic " + message.topic()
                + " under the source's tables";
    }

    /** The topic that the record had before it was routed, as far as it tells. */
    private static String origin(Format.Message message, Converter.Row key) {
        Value routed = key.fields().get(ROUTED_FROM);
        String schema = key.schema() == null ? "" : key.schema().name();
        String named =
                schema.endsWith(".Key") ? schema.substring(0, schema.length() - ".Key".length()) : message.topic();
        // A schema's name has underscores where a topic's has hyphens.
        return routed != null
                ? routed.text()
                : named.equals(message.topic().replace('-', '_')) ? message.topic() : named;
    }
}
