package dev.freshet.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.AvroRecords;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Registry;
import dev.freshet.rig.Service;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** Avro whose schema's id is in a header, and not in front of the bytes. */
class AvroHeadersIT {
    @Test
    void confluentsHeadersAreReadAndApicuriosAreRefusedByName() {
        try (Registry registry = new Registry();
                Feed feed = new Feed(
                        Service.shared(),
                        1,
                        "format: debezium-avro, " + registry.option().strip())) {
            AvroRecords keys = registry.add(AvroRecords.parse(AvroRecords.struct("Key", "id 'int'")));
            AvroRecords values = registry.add(AvroRecords.parse(AvroRecords.struct(
                    "Envelope",
                    "before " + AvroRecords.struct("Value", "id 'int'", "v 'int'"),
                    "after 'Value'",
                    "op 'string'",
                    "source " + AvroRecords.struct("Source", "schema 'string'", "table 'string'"))));
            byte[] key = keys.of("{id: 1}");
            String change = feed.own("{op: '%s', after: {id: 1, v: %d}, source: {schema: 'shop', table: 't'}}");

            var byGuid = bare(feed, key, values.of(change.formatted("c", 10)));
            byGuid.headers().add("__key_schema_id", guid(keys)).add("__value_schema_id", guid(values));
            feed.kafka.send(byGuid);
            byte[] update = values.of(change.formatted("u", 11));
            var byNumber = bare(feed, key, update);
            byNumber.headers()
                    .add("__key_schema_id", Arrays.copyOf(key, 5))
                    .add("__value_schema_id", Arrays.copyOf(update, 5));
            feed.kafka.send(byNumber);
            feed.kafka.flush();
            assertThat(feed.settled("TABLE shop.t")).containsExactly("(1,11)");
            assertThat(feed.api.get("sources/" + feed.name).at("/tables/0/key").toString())
                    .isEqualTo(Api.json("['id']"));

            var apicurios = bare(feed, key, update);
            apicurios.headers().add("apicurio.value.globalId", new byte[8]);
            feed.kafka.send(apicurios);
            feed.kafka.flush();
            assertThat(feed.halted()).contains("headers.enabled=false");
        }
    }

    private static ProducerRecord<byte[], byte[]> bare(Feed feed, byte[] key, byte[] value) {
        return new ProducerRecord<>(
                feed.name, Arrays.copyOfRange(key, 5, key.length), Arrays.copyOfRange(value, 5, value.length));
    }

    private static byte[] guid(AvroRecords records) {
        return ByteBuffer.allocate(17).put((byte) 1).putLong(9, records.id()).array();
    }
}
