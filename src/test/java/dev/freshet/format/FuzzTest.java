package dev.freshet.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.format.debezium.Converter;
import dev.freshet.format.mysql.MysqlDdl;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.rig.Api;
import dev.freshet.rig.AvroRecords;
import dev.freshet.rig.DebeziumRecords;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Mutations;
import dev.freshet.rig.Ticdc;
import dev.freshet.source.config.WireFormat;
import dev.freshet.source.state.ErrorPolicy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Damaged records and DDL give a result or an error that names its cause. {@code -Drounds} and {@code -Dseed} set the run. */
@Timeout(value = 10, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FuzzTest {
    private static final int ROUNDS = Integer.getInteger("rounds", 15_000);
    private static final List<String> TYPES = List.of(
            "bigint",
            "numeric(12,2)",
            "text",
            "date",
            "timestamp",
            "interval",
            "bytea",
            "bit(8)",
            "jsonb",
            "integer[]");

    private final Mutations mutations = new Mutations(new Random(Long.getLong("seed", 1)));

    @ParameterizedTest
    @EnumSource(
            names = {"POSTGRES", "DEBEZIUM_AVRO"},
            mode = EnumSource.Mode.EXCLUDE)
    void decoders(WireFormat wire) {
        Format format = Decoding.format(wire);
        fuzz(
                records().filter(record -> isRead(() -> decode(format, record))).toList(),
                record -> decode(format, record));
    }

    @Test
    void avro() {
        AvroRecords records = new AvroRecords(
                1,
                AvroRecords.envelope(
                        "id 'int'",
                        "v 'long'",
                        "text 'string'",
                        "flag 'boolean'",
                        "real 'double'",
                        "amount {type: 'bytes', logicalType: 'decimal', precision: 8, scale: 2}",
                        "tags {type: 'array', items: 'string'}",
                        "extra {type: 'map', values: 'long'}",
                        "kind {type: 'enum', name: 'Kind', symbols: ['a', 'b']}",
                        "inner 'Value'"));
        Format format = Decoding.debezium(Converter.avro(id -> records.schema()), false);
        List<byte[]> samples = Stream.of(
                        "{op: 'c', source: {schema: 'shop', table: 't'}, after: {id: 1, text: 'é', flag: true, real: 1.5, amount: 'AJY=', tags: ['x', 'y'], extra: {k: 1}, kind: 'b', inner: {id: 2}}}",
                        DebeziumRecords.begin(7),
                        DebeziumRecords.end(7, 20, Map.of("t", 1L), 1),
                        DebeziumRecords.row("t", "u", List.of(1, 1), List.of(1, 2), 7, 10, 1))
                .map(records::of)
                .toList();
        Random random = mutations.random();
        fuzz(
                () -> {
                    byte[] bytes = mutations.pick(samples).clone();
                    for (int left = 1 + random.nextInt(2); left > 0; left--) {
                        bytes[random.nextInt(bytes.length)] =
                                (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(6));
                    }
                    return HexFormat.of()
                            .formatHex(bytes, 0, random.nextInt(8) == 0 ? random.nextInt(bytes.length) : bytes.length);
                },
                hex -> readAll(
                        format, Decoding.decode(format, null, HexFormat.of().parseHex(hex))));
    }

    /** Each sample is a key and a value, with a bar between. A tombstone has no value. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void keysTombstonesDdlAndUnwrappedRows(boolean flat) {
        Format format = Decoding.debezium(Converter.json(), flat);
        String key =
                "{schema: {type: 'struct', name: 'p.shop.t.Key', fields: [{field: 'id', type: 'int32'}]}, payload: {id: 1}}";
        List<String> samples = Stream.of(
                        List.of(key, "{id: 1, v: 'a', __deleted: 'false', __op: 'u'}"),
                        List.of(
                                "{id: 1, __dbz__physicalTableIdentifier: 'p.shop.u'}",
                                "{id: 1, __deleted: 'true', __db: 'shop', __table: 'u'}"),
                        List.of(
                                key,
                                "{schema: {type: 'struct', fields: [{field: 'id', type: 'int32'}]}, payload: {id: 1}}"),
                        List.of(key),
                        List.of("{id: 1}"),
                        List.of("{serverName: 'p'}", "{ts_ms: 5}"),
                        List.of(key, "{op: 'c', before: null, after: {id: 1, g: {wkb: 'AQ==', srid: 4}}}"),
                        List.of(
                                "{}",
                                "{source: {file: 'b.000001', pos: 4, ts_ms: 9, snapshot: 'true'}, databaseName: 'shop', ddl: 'CREATE TABLE t (id int)', tableChanges: [{id: '\"shop\".\"t\"'}]}"),
                        List.of(
                                "{}",
                                "{source: {file: 'b.000001', pos: 9, gtid: 'a:1'}, databaseName: 'shop', ddl: 'RENAME TABLE t TO other.t'}"))
                .map(parts -> parts.stream().map(Api::json).collect(joining("|")))
                .toList();
        fuzz(samples, record -> {
            String[] parts = record.split("\\|", -1);
            readAll(
                    format,
                    Decoding.decode(
                            format, parts[0].getBytes(UTF_8), parts.length == 1 ? null : parts[1].getBytes(UTF_8)));
        });
    }

    /** Each sample is what a slot sent for one transaction, a message a line in hexadecimal. */
    @Test
    void slotMessages() {
        Random random = mutations.random();
        List<String> transactions = List.of(Folders.resource("records/postgres.txt")
                .replaceFirst("(?s)\n----.*", "")
                .split("\n(?=42)", -1));
        String tables = transactions.stream()
                .flatMap(String::lines)
                .filter(message -> message.startsWith("52"))
                .collect(joining("\n"));
        fuzz(
                () -> {
                    StringBuilder text = new StringBuilder(mutations.pick(transactions));
                    for (int left = 1 + random.nextInt(3); left > 0; left--) {
                        int at = random.nextInt(text.length() - 1);
                        if (text.substring(at, at + 2).matches("\\w\\w")) {
                            text.replace(
                                    at,
                                    at + 2,
                                    mutations.pick(List.of(
                                            "",
                                            "00",
                                            "ff",
                                            "7f",
                                            "75",
                                            "4b",
                                            "0000",
                                            HexFormat.of().toHexDigits((byte) random.nextInt()))));
                        }
                    }
                    return tables + "\n" + text;
                },
                messages -> {
                    Format format = Decoding.format(WireFormat.POSTGRES);
                    messages.lines().forEach(message -> decode(format, message));
                });
    }

    @Test
    void mysqlDdl() {
        List<String> statements = records()
                .filter(record -> record.contains("\"sql\""))
                .map(record -> Api.JSON.readTree(record).path("sql").asString(""))
                .filter(sql -> !sql.isEmpty())
                .toList();
        fuzz(
                statements,
                sql -> new MysqlDdl(new TableName("shop", "t"), Decoding.VALUES, MysqlDdl.Dialect.MYSQL).read(sql));
    }

    private void fuzz(List<String> samples, Consumer<String> reader) {
        assertThat(samples).hasSizeGreaterThan(5);
        fuzz(() -> mutations.of(samples), reader);
    }

    private void fuzz(Supplier<String> damaged, Consumer<String> reader) {
        Map<String, String> crashes = new TreeMap<>();
        int read = 0;
        for (int round = 0; round < ROUNDS; round++) {
            String input = damaged.get();
            try {
                read += isRead(() -> reader.accept(input)) ? 1 : 0;
            } catch (RuntimeException | StackOverflowError crash) {
                String place = Stream.of(crash.getStackTrace())
                        .map(String::valueOf)
                        .filter(frame -> frame.contains("dev.freshet"))
                        .findFirst()
                        .orElse("");
                crashes.putIfAbsent(crash.getClass().getSimpleName() + " at " + place, input);
            }
        }
        assertThat(crashes).isEmpty();
        assertThat(read).as("inputs that could still be read").isGreaterThan(ROUNDS / 20);
    }

    private static boolean isRead(Runnable reading) {
        try {
            reading.run();
            return true;
        } catch (FreshetException coded) {
            return false;
        }
    }

    private void decode(Format format, String record) {
        readAll(format, Decoding.decode(format, record));
    }

    private void readAll(Format format, List<Event> events) {
        for (Event event : events) {
            if (event instanceof Event.Changes changes) {
                changes.changes().stream()
                        .filter(RowChange.class::isInstance)
                        .forEach(row -> readValues(format, (RowChange) row));
            }
        }
    }

    /** A value may meet a column of any type. The mirror words a fault of the record's as its own, with the column's name. */
    private void readValues(Format format, RowChange row) {
        for (int at = 0; at < row.after().size(); at++) {
            Shape.Field field = row.shape().fields().get(at);
            Value value = row.after().get(at);
            String type =
                    field.type() != null && mutations.random().nextBoolean() ? field.type() : mutations.pick(TYPES);
            try {
                if (!value.isNull() && !value.isAbsent()) {
                    format.reader(field, new ColumnDefinition(field.name(), type))
                            .read(value);
                }
            } catch (RuntimeException error) {
                if (!ErrorPolicy.isRecordsFault(error)) {
                    throw error;
                }
            }
        }
    }

    /** Those that the scenario files send, and Debezium's other kinds. */
    private static Stream<String> records() {
        try (Stream<Path> files = Files.walk(Path.of("src/test/resources/scenarios"))) {
            String scenarios = files.filter(Files::isRegularFile)
                    .sorted()
                    .map(Folders::read)
                    .collect(joining("\n"));
            return Stream.concat(
                    Pattern.compile("(?m)^send (.*(?:\\n +.*)*)")
                            .matcher(scenarios)
                            .results()
                            .map(send -> send.group(1)),
                    Stream.of(
                            DebeziumRecords.begin(7),
                            DebeziumRecords.end(7, 20, Map.of("t", 1L), 1),
                            DebeziumRecords.row("t", "u", List.of(1, 1), List.of(1, 2), 7, 10, 1),
                            DebeziumRecords.snapshot("t", List.of(1, 1), 5, "last"),
                            DebeziumRecords.announcement("[{\"op\":\"drop_table\",\"table\":\"shop.t\"}]", 7, 11, 2),
                            Ticdc.watermark(9)));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
