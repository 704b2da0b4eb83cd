package dev.freshet.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.event.Event;
import dev.freshet.format.canal.CanalJson;
import dev.freshet.format.debezium.Converter;
import dev.freshet.format.debezium.DebeziumFormat;
import dev.freshet.format.debezium.DebeziumTopics;
import dev.freshet.format.freshet.FreshetJson;
import dev.freshet.format.mysql.MysqlDdl;
import dev.freshet.format.pgoutput.Pgoutput;
import dev.freshet.source.config.WireFormat;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Each format with default rules, on records that have only a value. A slot's are written in hexadecimal. */
final class Decoding {
    static final ValueRules VALUES = new ValueRules(
            ValueRules.ZeroDates.HALT,
            ValueRules.NulCharacters.HALT,
            ZoneOffset.UTC,
            Map.of(),
            ValueRules.DEBEZIUM_UNAVAILABLE,
            null);
    private static final TableRules TABLES = new TableRules(null, null, Map.of(), Map.of(), Map.of());

    private Decoding() {}

    static Format format(WireFormat wire) {
        return switch (wire) {
            case FRESHET_JSON -> new FreshetJson(TABLES, VALUES);
            case DEBEZIUM_JSON -> debezium(Converter.json(), false);
            case DEBEZIUM_AVRO -> throw new IllegalArgumentException("Avro needs its schemas");
            case CANAL_JSON -> new CanalJson(TABLES, VALUES, MysqlDdl.Dialect.MYSQL);
            case POSTGRES -> new Pgoutput(TABLES, VALUES);
        };
    }

    static Format debezium(Converter converter, boolean flat) {
        return new DebeziumFormat(
                TABLES, VALUES, new DebeziumTopics(topic -> true, Map.of(), Set.of(), flat, false, true), converter);
    }

    static List<Event> decode(Format format, String record) {
        return decode(
                format, null, format instanceof Pgoutput ? HexFormat.of().parseHex(record) : record.getBytes(UTF_8));
    }

    static List<Event> decode(Format format, byte[] key, byte[] value) {
        Format.Message message = new Format.Message() {
            @Override
            public String topic() {
                return "p.shop.t";
            }

            @Override
            public byte[] key() {
                return key;
            }

            @Override
            public byte[] value() {
                return value;
            }

            @Override
            public byte[] header(String name) {
                return null;
            }
        };
        return value == null ? format.tombstone(message) : format.decode(message);
    }
}
