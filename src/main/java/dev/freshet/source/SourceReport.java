package dev.freshet.source;

import dev.freshet.ErrorCode;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.view.partition.PartitionReport;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A source as the endpoints show it.
 *
 * @param lag records not yet stored; null while Kafka does not answer
 * @param spilled events that are stored and not yet visible
 * @param error why it has halted
 * @param retrying what this replica is trying again, with no need of help
 * @param published the commit position that the mirrors reflect, as text because it may pass 2^53
 */
public record SourceReport(
        String name,
        String format,
        State state,
        @Nullable Long lag,
        long spilled,
        @Nullable String error,
        @Nullable ErrorCode errorCode,
        @Nullable KafkaPlace haltedAt,
        @Nullable String haltingRecord,
        @Nullable String retrying,
        @Nullable String waitingFor,
        @Nullable String published,
        long deadLetters,
        List<String> warnings,
        List<Table> tables) {

    public enum State {
        RUNNING,
        SNAPSHOTTING,
        PAUSED,
        HALTED
    }

    public record Column(String name, String type) {}

    public record Table(
            String name,
            List<Column> columns,
            List<String> key,
            List<String> partitionBy,
            List<PartitionReport> partitions,
            List<String> warnings) {}
}
