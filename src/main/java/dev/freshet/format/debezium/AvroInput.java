package dev.freshet.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.FreshetException;
import dev.freshet.event.Value;
import dev.freshet.format.json.Input;
import dev.freshet.format.json.JsonInput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/** Reads Avro's binary encoding. Each value comes as Kafka's JsonConverter would have written it, so both have the same type rules. */
final class AvroInput implements Input {
    private static final int MAX_DEPTH = 100;

    private final BinaryDecoder decoder;

    /** Of the value that comes next; null once it has been read. */
    private @Nullable Schema next;

    private int depth;

    private AvroInput(BinaryDecoder decoder) {
        this.decoder = decoder;
    }

    private interface Reading<T> {
        T read() throws IOException;
    }

    static <T> T read(byte[] bytes, int from, Schema schema, Function<Input, T> reader) {
        AvroInput input = new AvroInput(DecoderFactory.get().binaryDecoder(bytes, from, bytes.length - from, null));
        T result = input.within(schema, () -> reader.apply(input));
        if (!decoded(input.decoder::isEnd)) {
            throw unfit();
        }
        return result;
    }

    @Override
    public boolean isNull() {
        return requireNonNull(next).getType() == Schema.Type.NULL;
    }

    @Override
    public void fields(Consumer<String> visitor) {
        Schema schema = take();
        switch (schema.getType()) {
            case NULL -> {}
            case RECORD -> schema.getFields().forEach(field -> visit(field.schema(), field.name(), visitor));
            case MAP -> blocks(() -> visit(schema.getValueType(), new String(bytes(), UTF_8), visitor));
            default -> throw JsonInput.bad("The record has " + schema.getType().getName() + " where an object must be");
        }
    }

    @Override
    public <T extends @Nullable Object> List<T> list(Supplier<T> element) {
        Schema schema = take();
        List<T> elements = new ArrayList<>();
        if (schema.getType() == Schema.Type.ARRAY) {
            blocks(() -> elements.add(within(schema.getElementType(), element)));
        } else if (schema.getType() != Schema.Type.NULL) {
            throw JsonInput.bad("The record has " + schema.getType().getName() + " where an array must be");
        }
        return elements;
    }

    @Override
    public @Nullable String text() {
        Value value = value();
        return value.isNull() ? null : value.text();
    }

    @Override
    public @Nullable Long number() {
        Schema.Type type = take().getType();
        if (type != Schema.Type.NULL && type != Schema.Type.INT && type != Schema.Type.LONG) {
            throw JsonInput.bad("The record has " + type.getName() + " where a whole number must be");
        }
        return type == Schema.Type.NULL ? null : decoded(decoder::readLong);
    }

    @Override
    public Value value() {
        return switch (requireNonNull(next).getType()) {
            case RECORD, MAP -> {
                StringJoiner object = new StringJoiner(",", "{", "}");
                fields(name -> object.add(JsonInput.quote(name) + ":" + json()));
                yield Value.json(object.toString());
            }
            case ARRAY -> Value.json("[" + String.join(",", list(this::json)) + "]");
            default -> decoded(() -> scalar(take()));
        };
    }

    private Value scalar(Schema schema) throws IOException {
        return switch (schema.getType()) {
            case BOOLEAN -> Value.json(String.valueOf(decoder.readBoolean()));
            case INT, LONG -> Value.json(String.valueOf(decoder.readLong()));
            case FLOAT -> floating(decoder.readFloat());
            case DOUBLE -> floating(decoder.readDouble());
            case STRING -> Value.string(new String(bytes(), UTF_8));
            case BYTES -> Value.string(Base64.getEncoder().encodeToString(bytes()));
            case FIXED -> Value.string(Base64.getEncoder().encodeToString(bytes(schema.getFixedSize())));
            case ENUM -> Value.string(oneOf(schema.getEnumSymbols()));
            default -> Value.NULL;
        };
    }

    private static Value floating(Number number) {
        return Double.isFinite(number.doubleValue()) ? Value.json(number.toString()) : Value.string(number.toString());
    }

    private String json() {
        Value value = value();
        return value.isNull()
                ? "null"
                : value.kind() == Value.Kind.STRING ? JsonInput.quote(value.text()) : value.text();
    }

    private void visit(Schema schema, String name, Consumer<String> visitor) {
        within(schema, () -> {
            visitor.accept(name);
            return name;
        });
    }

    /** Puts a value of this schema next, and passes over it unless the reader reads it. */
    private <T extends @Nullable Object> T within(Schema schema, Supplier<T> reader) {
        if (++depth > MAX_DEPTH) {
            throw JsonInput.bad("The record is past a limit: it nests deeper than " + MAX_DEPTH);
        }
        next = schema.isUnion() ? oneOf(schema.getTypes()) : schema;
        T result = reader.get();
        if (next != null) {
            value();
        }
        depth--;
        return result;
    }

    private Schema take() {
        Schema schema = requireNonNull(next);
        next = null;
        return schema;
    }

    private <T> T oneOf(List<T> choices) {
        int index = decoded(decoder::readIndex);
        if (index < 0 || index >= choices.size()) {
            throw unfit();
        }
        return choices.get(index);
    }

    /** The elements of an array or a map come in blocks. A negative count is followed by the block's size. */
    private void blocks(Runnable element) {
        for (long count = decoded(decoder::readLong); count != 0; count = decoded(decoder::readLong)) {
            if (count < 0) {
                decoded(decoder::readLong);
            }
            for (int left = atMostTheRest(Math.abs(count)); left > 0; left--) {
                element.run();
            }
        }
    }

    private byte[] bytes() {
        return bytes(decoded(decoder::readLong));
    }

    private byte[] bytes(long length) {
        byte[] bytes = new byte[atMostTheRest(length)];
        return decoded(() -> {
            decoder.readFixed(bytes);
            return bytes;
        });
    }

    /** A damaged length must not fill the heap. */
    private int atMostTheRest(long count) {
        if (count < 0 || count > decoded(decoder.inputStream()::available)) {
            throw unfit();
        }
        return (int) count;
    }

    private static <T> T decoded(Reading<T> reading) {
        try {
            return reading.read();
        } catch (IOException | AvroRuntimeException damaged) {
            throw unfit();
        }
    }

    private static FreshetException unfit() {
        return JsonInput.bad(
                "The record does not fit the Avro schema that it names. Check that schema-registry.url is the producer's registry");
    }
}
