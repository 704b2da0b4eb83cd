package dev.freshet.benchmark;

import dev.freshet.rig.AvroRecords;
import dev.freshet.rig.Db;
import dev.freshet.rig.DebeziumRecords;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Registry;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Orders and customers as Debezium writes them, with schemas, for the mirrors of the schema {@code cdc}. */
final class DebeziumStream {
    static final int TRANSACTION = 100;
    static final String ORDERS = "dbz.cdc.orders";
    static final String CUSTOMERS = "dbz.cdc.customers";
    static final String TRANSACTIONS = "dbz.transaction";

    private static final String ORDER = schema(ORDERS, """
            {"type":"int64","optional":false,"field":"id"},{"type":"int64","optional":true,"field":"customer_id"},\
            {"type":"int32","optional":true,"name":"io.debezium.time.Date","version":1,"field":"dt"},\
            {"type":"string","optional":true,"field":"status"},{"type":"string","optional":true,"field":"amount","parameters":\
            {"__debezium.source.column.type":"NUMERIC","__debezium.source.column.length":"12","__debezium.source.column.scale":"2"}}""");
    private static final String CUSTOMER = schema(CUSTOMERS, """
            {"type":"int64","optional":false,"field":"id"},{"type":"string","optional":true,"field":"name"},\
            {"type":"string","optional":true,"field":"region"}""");

    private final Kafka kafka;
    private final String prefix;
    /** Both null for JSON. */
    private final AvroRecords keys;

    private final AvroRecords values;
    private long sent;
    private long lsn = 10;

    /** With a registry, the orders' changes go in Avro. The topics begin with the prefix in place of dbz. */
    DebeziumStream(Kafka kafka, Registry registry, String prefix) {
        this.prefix = prefix;
        this.kafka = kafka;
        this.keys = registry == null ? null : registry.add(AvroRecords.parse(AvroRecords.struct("Key", "id 'long'")));
        this.values = registry == null
                ? null
                : registry.add(AvroRecords.envelope(
                        "id 'long'",
                        "customer_id 'long'",
                        "dt {type: 'int', 'connect.name': 'io.debezium.time.Date'}",
                        "status 'string'",
                        "amount 'string'"));
        Stream.of(ORDERS, CUSTOMERS, TRANSACTIONS).forEach(topic -> kafka.topic(topic.replace("dbz", prefix), 1));
    }

    long sent() {
        return sent;
    }

    /** The rows of a schema's two tables, as the connector's first snapshot. */
    void snapshot(Db db, String schema) {
        List<String> customers = db.column("SELECT to_json(c) FROM %s.customers c".formatted(schema));
        List<String> orders = db.column("""
                SELECT to_json(o) FROM (SELECT id, customer_id, dt - date '1970-01-01' AS dt, status, amount::text
                FROM %s.orders) o""".formatted(schema));
        for (int at = 0; at < customers.size(); at++) {
            read(
                    CUSTOMERS,
                    CUSTOMER,
                    customers.get(at),
                    at == 0 ? "first" : at == customers.size() - 1 ? "last_in_data_collection" : "true");
        }
        for (int at = 0; at < orders.size(); at++) {
            read(
                    ORDERS,
                    ORDER,
                    orders.get(at),
                    at == 0 ? "first_in_data_collection" : at == orders.size() - 1 ? "last" : "true");
        }
        lsn++;
    }

    /** An order that is among the old ones, by its id, goes with its whole before image. */
    void send(List<OrderTables.Change> changes, Map<Integer, OrderTables.Change> old) {
        for (int first = 0; first < changes.size(); first += TRANSACTION) {
            long transaction = lsn++;
            List<OrderTables.Change> rows = changes.subList(first, Math.min(changes.size(), first + TRANSACTION));
            put(TRANSACTIONS, null, DebeziumRecords.begin(transaction));
            for (int at = 0; at < rows.size(); at++) {
                OrderTables.Change change = rows.get(at);
                OrderTables.Change was = old.get(change.id());
                String images = switch (change.op()) {
                    case "insert" -> "\"op\":\"c\",\"before\":null,\"after\":" + image(change);
                    case "update" -> "\"op\":\"u\",\"before\":" + image(was) + ",\"after\":" + image(change);
                    default -> "\"op\":\"d\",\"before\":" + image(was == null ? change : was) + ",\"after\":null";
                };
                put(
                        ORDERS,
                        "{\"id\":" + change.id() + "}",
                        ORDER + "{" + images + ",\"source\":{\"schema\":\"cdc\",\"table\":\"orders\",\"lsn\":" + lsn
                                + "},\"transaction\":{\"id\":\"" + transaction + ":" + lsn++ + "\",\"total_order\":"
                                + (at + 1) + "}}}");
            }
            put(
                    TRANSACTIONS,
                    null,
                    DebeziumRecords.end(transaction, lsn++, Map.of("orders", (long) rows.size()), 0)
                            .replace("shop.", "cdc."));
        }
    }

    private void read(String topic, String schema, String row, String flag) {
        put(
                topic,
                row.substring(0, row.indexOf(',')) + "}",
                schema + "{\"op\":\"r\",\"before\":null,\"after\":" + row
                        + ",\"source\":{\"schema\":\"cdc\",\"table\":\"" + topic.substring("dbz.cdc.".length())
                        + "\",\"lsn\":" + lsn + ",\"snapshot\":\"" + flag + "\"}}}");
    }

    private void put(String topic, String key, String value) {
        if (values == null) {
            kafka.send(topic.replace("dbz", prefix), 0, key, value);
        } else {
            String payload = value.startsWith(ORDER) ? value.substring(ORDER.length(), value.length() - 1) : value;
            kafka.send(new ProducerRecord<>(
                    topic.replace("dbz", prefix), 0, key == null ? null : keys.of(key), values.of(payload)));
        }
        sent++;
    }

    private static String image(OrderTables.Change order) {
        return order == null
                ? "null"
                : "{\"id\":" + order.id() + ",\"customer_id\":" + order.customer() + ",\"dt\":"
                        + order.day().toEpochDay() + ",\"status\":\"paid\",\"amount\":\"" + order.amount() + "\"}";
    }

    private static String schema(String topic, String fields) {
        String image = "{\"type\":\"struct\",\"fields\":[" + fields + "],\"optional\":true,\"name\":\"" + topic
                + ".Value\",\"field\":\"%s\"}";
        return "{\"schema\":{\"type\":\"struct\",\"fields\":[%s,%s],\"optional\":false,\"name\":\"%s.Envelope\"},\"payload\":"
                .formatted(image.formatted("before"), image.formatted("after"), topic);
    }
}
