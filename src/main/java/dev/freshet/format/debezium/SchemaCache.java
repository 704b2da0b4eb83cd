package dev.freshet.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.format.json.JsonInput;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the schema that leads a record. It is most of the record and the same for all of a table's, so a record that
 * begins with bytes seen before has them cut off unparsed.
 */
final class SchemaCache {
    private static final byte[] START = "{\"schema\":".getBytes(UTF_8);
    private static final byte[] PAYLOAD = ",\"payload\":".getBytes(UTF_8);
    private static final int REMEMBERED = 256;

    /** A record's fields with its schema, if it has one. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Split(byte[] rest, @Nullable ConnectSchema schema) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Known(byte[] head, ConnectSchema schema) {}

    /** The one used last comes first. */
    private final List<Known> known = new ArrayList<>();

    Split split(byte[] record) {
        if (!startsWith(record, 0, START)) {
            return new Split(record, null);
        }
        for (int at = 0; at < known.size(); at++) {
            Known candidate = known.get(at);
            if (startsWith(record, 0, candidate.head())) {
                Collections.swap(known, at, at / 2);
                return cut(record, candidate);
            }
        }
        int end = endOfObject(record, START.length);
        if (end < 0 || !startsWith(record, end, PAYLOAD)) {
            return new Split(record, null);
        }
        ConnectSchema schema = JsonInput.read(Arrays.copyOfRange(record, START.length, end), ConnectSchema::new);
        if (known.size() == REMEMBERED) {
            known.remove(REMEMBERED - 1);
        }
        Known found = new Known(Arrays.copyOf(record, end + 1), schema);
        known.add(found);
        return cut(record, found);
    }

    /** The comma after the schema becomes the brace that opens what is left. */
    private static Split cut(byte[] record, Known known) {
        byte[] rest = Arrays.copyOfRange(record, known.head().length - 1, record.length);
        rest[0] = '{';
        return new Split(rest, known.schema());
    }

    private static int endOfObject(byte[] json, int start) {
        int depth = 0;
        boolean quoted = false;
        for (int at = start; at < json.length && json[start] == '{'; at++) {
            if (quoted && json[at] == '\\') {
                at++;
            } else if (json[at] == '"') {
                quoted = !quoted;
            } else if (!quoted && json[at] == '{') {
                depth++;
            } else if (!quoted && json[at] == '}' && --depth == 0) {
                return at + 1;
            }
        }
        return -1;
    }

    private static boolean startsWith(byte[] bytes, int from, byte[] prefix) {
        return bytes.length - from >= prefix.length
                && Arrays.equals(bytes, from, from + prefix.length, prefix, 0, prefix.length);
    }
}
