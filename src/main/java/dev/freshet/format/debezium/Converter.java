package dev.freshet.format.debezium;

import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.format.json.Input;
import dev.freshet.format.json.JsonInput;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads the keys and values that one of Kafka Connect's converters has written. */
public abstract sealed class Converter {
    /** A key, or a value with no envelope. The schema is null where the record has none. */
    record Row(Map<String, Value> fields, @Nullable ConnectSchema schema) {
        static final Row NONE = new Row(Map.of(), null);
    }

    /** A schema's number in the registry, or its GUID. */
    public record SchemaId(String text, boolean isGuid) {
        /** A zero and the number in four bytes, or a one and the GUID in sixteen. */
        private static SchemaId read(ByteBuffer bytes) {
            int form = bytes.hasRemaining() ? bytes.get() : -1;
            if (form == 0 && bytes.remaining() >= Integer.BYTES) {
                return new SchemaId(String.valueOf(bytes.getInt()), false);
            }
            if (form == 1 && bytes.remaining() >= 2 * Long.BYTES) {
                return new SchemaId(new UUID(bytes.getLong(), bytes.getLong()).toString(), true);
            }
            throw JsonInput.bad("The record is not Avro in Confluent's wire format");
        }
    }

    public static Converter json() {
        return new Json();
    }

    /** The function gives the schema that the registry has under an id. */
    public static Converter avro(Function<SchemaId, Schema> registry) {
        return new Avro(registry);
    }

    /** Confluent's wire format: a zero, the schema's id in four bytes, and then Avro's binary encoding. */
    public static boolean isAvro(byte[] bytes) {
        return bytes.length >= 1 + Integer.BYTES && bytes[0] == 0;
    }

    abstract Payload payload(Format.Message message);

    /** {@code part} is "key" or "value", whichever of the message the bytes are. */
    abstract Row row(byte[] bytes, Format.Message message, String part);

    private static final class Json extends Converter {
        private final SchemaCache valueSchemas = new SchemaCache();
        private final SchemaCache rowSchemas = new SchemaCache();

        @Override
        Payload payload(Format.Message message) {
            SchemaCache.Split split = valueSchemas.split(message.value());
            return JsonInput.read(split.rest(), json -> {
                Payload payload = new Payload(split.schema());
                json.fields(field -> {
                    if (field.equals("schema") && json.isObject()) {
                        payload.described = new ConnectSchema(json);
                    } else if (!field.equals("schema")) {
                        payload.read(json, field);
                    }
                });
                return payload;
            });
        }

        @Override
        Row row(byte[] bytes, Format.Message message, String part) {
            SchemaCache.Split split = rowSchemas.split(bytes);
            Map<String, Value> fields = JsonInput.read(split.rest(), JsonInput::row);
            Value payload = fields.get("payload");
            Value schema = fields.size() == 2 ? fields.get("schema") : null;
            boolean wrapped = split.schema() != null || (schema != null && (schema.isNull() || schema.isObject()));
            if (!wrapped || payload == null || !(payload.isNull() || payload.isObject())) {
                return new Row(fields, null);
            }
            return new Row(
                    payload.isNull() ? Map.of() : JsonInput.read(payload.text(), JsonInput::row),
                    schema != null && schema.isObject()
                            ? JsonInput.read(schema.text(), ConnectSchema::new)
                            : split.schema());
        }
    }

    @RequiredArgsConstructor
    private static final class Avro extends Converter {

        private static final int REMEMBERED = 2_000;

        private record Known(Schema avro, ConnectSchema connect) {}

        private final Function<SchemaId, Schema> registry;
        private final Map<SchemaId, Known> known = new HashMap<>();

        @Override
        Payload payload(Format.Message message) {
            ByteBuffer value = ByteBuffer.wrap(message.value());
            Known schema = schemaOf(value, message, "value");
            return AvroInput.read(message.value(), value.position(), schema.avro(), input -> {
                Payload payload = new Payload(schema.connect());
                input.fields(field -> payload.read(input, field));
                return payload;
            });
        }

        @Override
        Row row(byte[] bytes, Format.Message message, String part) {
            ByteBuffer row = ByteBuffer.wrap(bytes);
            Known schema = schemaOf(row, message, part);
            return new Row(AvroInput.read(bytes, row.position(), schema.avro(), Input::row), schema.connect());
        }

        /** The id is in a header, or else it is taken from the front of the bytes. Avro's own first byte is often a zero too. */
        private Known schemaOf(ByteBuffer bytes, Format.Message message, String part) {
            if (Stream.of(".globalId", ".contentId").anyMatch(id -> message.header("apicurio." + part + id) != null)) {
                throw JsonInput.bad(
                        "The record has its schema's id in a header of Apicurio's own. "
                                + "Set the converter's apicurio.registry.as-confluent=true, .use-id=contentId and .headers.enabled=false");
            }
            if (known.size() > REMEMBERED) {
                known.clear();
            }
            byte[] header = message.header("__" + part + "_schema_id");
            return known.computeIfAbsent(SchemaId.read(header == null ? bytes : ByteBuffer.wrap(header)), id -> {
                Schema schema = registry.apply(id);
                return new Known(schema, new ConnectSchema(schema));
            });
        }
    }
}
