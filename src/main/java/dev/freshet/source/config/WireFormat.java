package dev.freshet.source.config;

import static java.util.Objects.requireNonNull;

import dev.freshet.FreshetException;
import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.format.TableRules;
import dev.freshet.format.ValueRules;
import dev.freshet.format.canal.CanalJson;
import dev.freshet.format.debezium.Converter;
import dev.freshet.format.debezium.DebeziumFormat;
import dev.freshet.format.debezium.DebeziumTopics;
import dev.freshet.format.freshet.FreshetJson;
import dev.freshet.format.json.JsonInput;
import dev.freshet.format.pgoutput.Pgoutput;
import dev.freshet.postgres.sql.TableName;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The formats that a source can have. */
public enum WireFormat {
    FRESHET_JSON,
    DEBEZIUM_JSON,
    DEBEZIUM_AVRO,
    CANAL_JSON,
    /** The messages of a replication slot. */
    POSTGRES;

    Format createDecoder(SourceOptions options, TableRules tables, ValueRules values) {
        return switch (this) {
            case FRESHET_JSON -> new FreshetJson(tables, values);
            case DEBEZIUM_JSON -> new DebeziumFormat(tables, values, debeziumTopics(options, tables), Converter.json());
            case DEBEZIUM_AVRO ->
                new DebeziumFormat(
                        tables,
                        values,
                        debeziumTopics(options, tables),
                        Converter.avro(new SchemaRegistry(requireNonNull(options.schemaRegistry()))::fetchSchema));
            case CANAL_JSON -> new CanalJson(tables, values, options.mysqlDialect());
            case POSTGRES -> new Pgoutput(tables, values);
        };
    }

    /** Returns whether this format's strings for a field are known to be exactly the text of the column's values. */
    boolean sendsColumnText(Shape.Field field) {
        return this == POSTGRES
                || this == FRESHET_JSON
                || (isDebezium() && field.encoding().matches("string|collated|Enum|citext|Uuid|postgres"));
    }

    boolean isDebezium() {
        return this == DEBEZIUM_JSON || this == DEBEZIUM_AVRO;
    }

    /** Says which format to set, if a record that could not be read looks like one of another format. */
    public Optional<String> adviceIfOtherFormat(byte[] record) {
        return guessFormat(record)
                .filter(other -> other != this)
                .map(other -> "The record looks like %s, and the source's format is %s. Set its format to %1$s%s."
                        .formatted(other.label(), label(), other == DEBEZIUM_AVRO ? ", with schema-registry.url" : ""));
    }

    /** Guesses a record's format from its first bytes or its field names. */
    private static Optional<WireFormat> guessFormat(byte[] record) {
        if (Converter.isAvro(record)) {
            return Optional.of(DEBEZIUM_AVRO);
        }
        Map<String, Value> fields;
        try {
            fields = JsonInput.read(record, JsonInput::row);
        } catch (FreshetException notJson) {
            return Optional.empty();
        }
        String op = fields.getOrDefault("op", Value.NULL).text();
        if (fields.containsKey("isDdl")) {
            return Optional.of(CANAL_JSON);
        } else if (fields.keySet().equals(Set.of("schema", "payload"))
                || op.matches("[crudtm]")
                || fields.containsKey("data_collections")) {
            return Optional.of(DEBEZIUM_JSON);
        }
        return Optional.of(FRESHET_JSON)
                .filter(own -> op.length() > 1
                        && !fields.containsKey("source")
                        && (fields.containsKey("table") || op.equals("commit")));
    }

    private static DebeziumTopics debeziumTopics(SourceOptions options, TableRules tables) {
        Map<String, TableName> carried = new HashMap<>();
        for (TableOptions table : options.tables()) {
            if (table.topic() != null && carried.put(table.topic(), table.tableName()) != null) {
                throw new IllegalArgumentException("two tables have the topic " + table.topic());
            }
        }
        return new DebeziumTopics(
                options.kafkaTopics()::subscribes,
                carried,
                options.tables().stream()
                        .filter(table -> !table.key().isEmpty() || table.ddl() != null)
                        .map(table -> tables.mirror(table.tableName()))
                        .collect(Collectors.toSet()),
                options.envelope() == SourceOptions.Envelope.FLAT,
                options.transactionTopic() != null,
                options.database() == null);
    }

    /** Returns the format's name as the configuration spells it. */
    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
