package dev.freshet.source.config;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.format.ValueRules;
import dev.freshet.format.mysql.MysqlDdl;
import dev.freshet.view.Schedule;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * One source, as the configuration gives it.
 *
 * @param transactionTopic Debezium: hold events until their transaction is whole
 * @param watermarks canal-json from TiCDC: hold events until every partition's watermark has passed them
 * @param startPaused at its first start only, so that tables can be loaded
 * @param include a regular expression on schema.table. Without it, a source with a connection mirrors only what views read.
 * @param trustFunctions whether code that changes on the source is brought over again without an admin's request
 * @param schemas the name under which each source schema is mirrored
 * @param tables what the stream does not describe
 * @param timeZone of MySQL TIMESTAMP values that come without an offset
 * @param unavailableValue Debezium's unavailable.value.placeholder
 * @param publication the one that the stream comes through, where that is not the default
 * @param slot the name of the replication slot, for the format postgres
 * @param lowerCaseTableNames whether MySQL's lower_case_table_names is 1
 */
public record SourceOptions(
        @Nullable WireFormat format,
        @DefaultValue List<String> topics,
        @Nullable Pattern topicPattern,
        @Nullable String transactionTopic,
        boolean watermarks,
        @DefaultValue("halt") OnError onError,
        boolean startPaused,
        @Nullable Pattern include,
        @Nullable Pattern exclude,
        @DefaultValue Map<String, String> schemas,
        @DefaultValue List<TableOptions> tables,
        @DefaultValue("halt") ValueRules.ZeroDates zeroDates,
        @DefaultValue("halt") ValueRules.NulCharacters nulCharacters,
        @DefaultValue("UTC") ZoneId timeZone,
        @DefaultValue(ValueRules.DEBEZIUM_UNAVAILABLE) String unavailableValue,
        @Nullable DatabaseOptions database,
        @Nullable Types types,
        @Nullable String publication,
        @Nullable String slot,
        @Nullable String verifySchedule,
        @Nullable RegistryOptions schemaRegistry,
        @DefaultValue("debezium") Envelope envelope,
        @Nullable Boolean lowerCaseTableNames,
        boolean trustFunctions) {
    public SourceOptions {
        format = format == null && database != null && topics.isEmpty() && topicPattern == null
                ? WireFormat.POSTGRES
                : format;
    }
    /** Whether mirrors have the source's own types and collations, or built-in types only. */
    public enum Types {
        SOURCE,
        PLAIN
    }

    /** Whether rows come in Debezium's envelope, or a transform has unwrapped them. */
    public enum Envelope {
        DEBEZIUM,
        FLAT
    }

    public enum OnError {
        HALT,
        DEAD_LETTER
    }

    /** Says where the changes of the source with this name come from. A slot is named after its source by default. */
    public ChangeOrigin changeOrigin(String source) {
        if (format != WireFormat.POSTGRES) {
            return kafkaTopics();
        }
        String derived = "freshet_" + source.toLowerCase(Locale.ROOT).replaceAll("\\W", "_");
        String name = requireNonNullElse(slot, derived.substring(0, Math.min(derived.length(), 63)));
        return new ChangeOrigin.ReplicationSlot(name, requireNonNullElse(publication, name));
    }

    /** Says where the definitions of the source's tables come from: its catalog if it has a connection, or else its records. */
    public SchemaOrigin schemaOrigin() {
        return database == null ? new SchemaOrigin.Records() : new SchemaOrigin.Catalog(database, include == null);
    }

    ChangeOrigin.KafkaTopics kafkaTopics() {
        return new ChangeOrigin.KafkaTopics(topics, topicPattern, transactionTopic, watermarks, publication);
    }

    MysqlDdl.Dialect mysqlDialect() {
        return watermarks ? MysqlDdl.Dialect.TIDB : MysqlDdl.Dialect.MYSQL;
    }

    /** Throws, with a message that names the options, if any are missing or do not go together. */
    public void check() {
        if (format == null) {
            throw new IllegalArgumentException(
                    "format is missing: postgres, debezium-json, debezium-avro, canal-json or freshet-json");
        }
        if (format == WireFormat.POSTGRES) {
            checkSlotOptions();
        } else if (slot != null) {
            throw new IllegalArgumentException("slot is for the format postgres only");
        } else if (topics.isEmpty() == (topicPattern == null)) {
            throw new IllegalArgumentException("give either topics or topic-pattern");
        }
        if ((transactionTopic != null || envelope == Envelope.FLAT) && !format.isDebezium()) {
            throw new IllegalArgumentException(
                    "transaction-topic and envelope are for debezium-json and debezium-avro only");
        }
        if (envelope == Envelope.FLAT && (transactionTopic != null || database != null)) {
            throw new IllegalArgumentException(
                    "rows with 'envelope: flat' do not name their transaction, so transaction-topic and database cannot be used");
        }
        if ((schemaRegistry != null) != (format == WireFormat.DEBEZIUM_AVRO)) {
            throw new IllegalArgumentException("debezium-avro needs schema-registry.url, and no other format takes it");
        }
        Optional.ofNullable(schemaRegistry).ifPresent(RegistryOptions::check);
        for (TableOptions table : tables) {
            if (table.topic() != null && !kafkaTopics().subscribes(table.topic())) {
                throw new IllegalArgumentException(
                        "the topic " + table.topic() + " of " + table.name() + " is not among the source's topics");
            }
        }
        if (database == null
                && (types == Types.SOURCE || verifySchedule != null || publication != null || trustFunctions)) {
            throw new IllegalArgumentException(
                    "types: source, verify-schedule, publication and trust-functions need database.url");
        }
        if (database != null) {
            if (!format.isDebezium() && format != WireFormat.POSTGRES) {
                throw new IllegalArgumentException(
                        "database is for the format postgres, and for Debezium from PostgreSQL only");
            }
            database.check();
        }
        if (verifySchedule != null) {
            Schedule.parse(verifySchedule);
        }
        if (watermarks && format != WireFormat.CANAL_JSON) {
            throw new IllegalArgumentException("watermarks is for canal-json only");
        }
    }

    private void checkSlotOptions() {
        if (database == null || !topics.isEmpty() || topicPattern != null) {
            throw new IllegalArgumentException("the format postgres needs database.url, and reads no topics");
        }
        if (slot != null && !slot.matches("[a-z0-9_]{1,63}")) {
            throw new IllegalArgumentException("a slot's name has up to 63 small letters, digits and underscores");
        }
    }
}
