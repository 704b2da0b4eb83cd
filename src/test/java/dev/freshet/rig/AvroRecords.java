package dev.freshet.rig;

import static java.util.stream.Collectors.joining;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import tools.jackson.databind.JsonNode;

/** Restates Debezium's records in Avro, in Confluent's wire format, where the real converter would be too slow or needs no server. */
public record AvroRecords(int id, Schema schema) {
    /** Each field is optional, and is given as its name, a blank and its type. */
    public static String struct(String name, String... fields) {
        return Stream.of(fields)
                .map(field -> field.split(" ", 2))
                .map(field -> "{name: '%s', type: ['null', %s]}".formatted(field[0], field[1]))
                .collect(joining(", ", "{type: 'record', name: '" + name + "', fields: [", "]}"));
    }

    /** One schema for the rows of a table with these columns, and for transactions. */
    public static Schema envelope(String... columns) {
        return parse(struct(
                "Envelope",
                "id 'string'",
                "before " + struct("Value", columns),
                "after 'Value'",
                "op 'string'",
                "source " + struct("Source", "schema 'string'", "table 'string'", "lsn 'long'", "snapshot 'string'"),
                "transaction " + struct("Block", "id 'string'", "total_order 'long'"),
                "status 'string'",
                "ts_ms 'long'",
                "event_count 'long'",
                "data_collections {type: 'array', items: "
                        + struct("Collection", "data_collection 'string'", "event_count 'long'") + "}"));
    }

    public static Schema parse(String loose) {
        return new Schema.Parser().parse(Api.json(loose));
    }

    public byte[] of(String json) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            bytes.write(ByteBuffer.allocate(5).putInt(1, id).array());
            new GenericDatumWriter<Object>(schema)
                    .write(
                            datum(schema, Api.JSON.readTree(json)),
                            EncoderFactory.get().directBinaryEncoder(bytes, null));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return bytes.toByteArray();
    }

    private static Object datum(Schema type, JsonNode json) {
        return json.isNull() || json.isMissingNode()
                ? null
                : switch (type.getType()) {
                    case UNION -> datum(type.getTypes().get(1), json);
                    case RECORD -> {
                        GenericData.Record record = new GenericData.Record(type);
                        type.getFields()
                                .forEach(field ->
                                        record.put(field.pos(), datum(field.schema(), json.path(field.name()))));
                        yield record;
                    }
                    case ARRAY ->
                        json.valueStream()
                                .map(element -> datum(type.getElementType(), element))
                                .toList();
                    case MAP ->
                        json.propertyStream()
                                .collect(Collectors.toMap(
                                        Map.Entry::getKey, entry -> datum(type.getValueType(), entry.getValue())));
                    case ENUM -> new GenericData.EnumSymbol(type, json.asString());
                    case BYTES -> ByteBuffer.wrap(json.binaryValue());
                    case BOOLEAN -> json.asBoolean();
                    case INT -> json.asInt();
                    case LONG -> json.asLong();
                    case DOUBLE -> json.asDouble();
                    default -> json.asString();
                };
    }
}
