package dev.freshet.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.Value;
import dev.freshet.format.json.JsonInput;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;

/** The forms, one for each kind of type, in which Debezium says that it did not get an unchanged TOAST value. */
final class Placeholders {
    private final Set<Value> forms;
    private final int longest;

    Placeholders(String placeholder) {
        byte[] bytes = placeholder.getBytes(UTF_8);
        String base64 = Base64.getEncoder().encodeToString(bytes);
        String quoted = JsonInput.quote(placeholder);
        String numbers = IntStream.range(0, bytes.length)
                .mapToObj(at -> String.valueOf(bytes[at]))
                .collect(joining(",", "[", "]"));
        String map = "{" + quoted + ":" + quoted + "}";
        forms = Set.copyOf(List.of(
                Value.string(placeholder),
                Value.string(base64),
                Value.string(map),
                Value.json(map),
                Value.json("[" + quoted + "]"),
                Value.json("[\"" + base64 + "\"]"),
                Value.json("[\"" + UUID.nameUUIDFromBytes(bytes) + "\"]"),
                Value.json(numbers)));
        longest = forms.stream().mapToInt(form -> form.text().length()).max().orElse(0);
    }

    /** Marks such values absent, and tells whether there were any. */
    boolean markAbsent(Map<String, Value> row) {
        boolean found = false;
        for (Map.Entry<String, Value> column : row.entrySet()) {
            if (column.getValue().text().length() <= longest && forms.contains(column.getValue())) {
                column.setValue(Value.ABSENT);
                found = true;
            }
        }
        return found;
    }
}
