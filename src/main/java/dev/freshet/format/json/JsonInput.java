package dev.freshet.format.json;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.io.JsonStringEncoder;
import tools.jackson.core.json.JsonFactory;

/**
 * Reads a record's JSON as a stream. Numbers keep their text, so no digit is lost; a byte-order mark, spacing, the order
 * of fields and a number written as a string change nothing.
 */
public final class JsonInput implements Input {
    /** The deepest nesting that a record may have. */
    private static final int MAX_DEPTH = 500;

    private static final JsonFactory FACTORY = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_DEPTH)
                    .maxNumberLength(150_000)
                    .build())
            .build();

    private final JsonParser parser;

    private JsonInput(JsonParser parser) {
        this.parser = parser;
    }

    /** Reads one JSON value. An error names its place and never quotes the text, which may hold a skipped column. */
    public static <T> T read(byte[] json, Function<JsonInput, T> reader) {
        return read(() -> FACTORY.createParser(ObjectReadContext.empty(), json), reader);
    }

    public static <T> T read(String json, Function<JsonInput, T> reader) {
        return read(() -> FACTORY.createParser(ObjectReadContext.empty(), json), reader);
    }

    private static <T> T read(Supplier<JsonParser> opener, Function<JsonInput, T> reader) {
        try (JsonParser parser = opener.get()) {
            if (parser.nextToken() == null) {
                throw bad("The record is empty");
            }
            T result = reader.apply(new JsonInput(parser));
            if (parser.nextToken() != null) {
                throw bad("The record holds more than one JSON value");
            }
            return result;
        } catch (StreamConstraintsException error) {
            throw bad("The record is past a limit: " + error.getOriginalMessage());
        } catch (JacksonException error) {
            var place = error.getLocation();
            throw bad("The record is not valid JSON"
                    + (place == null ? "" : " at line " + place.getLineNr() + ", column " + place.getColumnNr()));
        }
    }

    public static FreshetException bad(String cause) {
        return ErrorCode.BAD_RECORD.error(cause + ".");
    }

    public static <T> T required(@Nullable T value, String field) {
        if (value == null) {
            throw bad("The field '" + field + "' is missing");
        }
        return value;
    }

    @Override
    public boolean isNull() {
        return parser.currentToken() == JsonToken.VALUE_NULL;
    }

    public boolean isObject() {
        return parser.currentToken() == JsonToken.START_OBJECT;
    }

    @Override
    public void fields(Consumer<String> visitor) {
        if (isNull()) {
            return;
        }
        expect(JsonToken.START_OBJECT, "an object");
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            parser.nextToken();
            visitor.accept(name);
            parser.skipChildren();
        }
    }

    @Override
    public <T extends @Nullable Object> List<T> list(Supplier<T> element) {
        List<T> elements = new ArrayList<>();
        if (!isNull()) {
            expect(JsonToken.START_ARRAY, "an array");
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                elements.add(element.get());
                parser.skipChildren();
            }
        }
        return elements;
    }

    public List<String> names() {
        return list(() -> required(text(), "name"));
    }

    @Override
    public @Nullable String text() {
        if (parser.currentToken().isStructStart()) {
            throw bad("The field '" + parser.currentName() + "' must be a string or a number");
        }
        return isNull() ? null : parser.getString();
    }

    @Override
    public @Nullable Long number() {
        String text = text();
        try {
            return text == null ? null : Long.valueOf(text);
        } catch (NumberFormatException error) {
            throw bad("The field '" + parser.currentName() + "' must be a whole number of 64 bits");
        }
    }

    public boolean flag() {
        return "true".equalsIgnoreCase(text());
    }

    @Override
    public Value value() {
        if (isNull()) {
            return Value.NULL;
        }
        if (parser.currentToken() == JsonToken.VALUE_STRING) {
            return Value.string(parser.getString());
        }
        return Value.json(parser.currentToken().isStructStart() ? json(Set.of()) : parser.getString());
    }

    /** The current value as compact JSON, with null for every field, at any depth, that has one of these names. */
    public String json(Set<String> blanked) {
        StringBuilder json = new StringBuilder();
        append(json, blanked);
        return json.toString();
    }

    public static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        JsonStringEncoder.getInstance().quoteAsString(text, quoted);
        return quoted.append('"').toString();
    }

    private void append(StringBuilder json, Set<String> blanked) {
        JsonToken token = parser.currentToken();
        if (!token.isStructStart()) {
            json.append(token == JsonToken.VALUE_STRING ? quote(parser.getString()) : parser.getString());
            return;
        }
        json.append(token.asString());
        for (String separator = ""; !parser.nextToken().isStructEnd(); separator = ",") {
            json.append(separator);
            if (token == JsonToken.START_OBJECT) {
                String name = parser.currentName();
                json.append(quote(name)).append(':');
                parser.nextToken();
                if (blanked.contains(name)) {
                    json.append("null");
                    parser.skipChildren();
                    continue;
                }
            }
            append(json, blanked);
        }
        json.append(parser.currentToken().asString());
    }

    private void expect(JsonToken token, String what) {
        if (parser.currentToken() != token) {
            String name = parser.currentName();
            throw bad((name == null ? "The record or an element" : "The field '" + name + "'") + " must be " + what);
        }
    }
}
