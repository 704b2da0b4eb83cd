package dev.freshet.source.report;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.freshet.ErrorCode;
import dev.freshet.mirror.Differences;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.view.partition.PartitionReport;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A source as the endpoints show it.
 *
 * @param lag records not yet stored; null while Kafka does not answer, and for a replication slot
 * @param retainedBytes of the source's WAL, that its replication slot keeps from being removed
 * @param spilled events that are stored and not yet visible
 * @param stalledMillis for how long it has held such events and published none
 * @param error why it has halted
 * @param retrying what this replica is trying again, with no need of help
 * @param published the commit position that the mirrors reflect, as text because it may pass 2^53
 * @param asOf the source's time up to which its commits are published
 * @param ageMillis how long ago that is; null where an idle source cannot be told from a stopped stream
 * @param caveats those of the warnings that follow from the set-up, and call for no action
 */
public record SourceReport(
        String name,
        String format,
        boolean connected,
        State state,
        @Nullable Long lag,
        @Nullable Long retainedBytes,
        long spilled,
        long stalledMillis,
        @Nullable String error,
        @Nullable ErrorCode errorCode,
        @Nullable KafkaPlace haltedAt,
        @Nullable String haltingRecord,
        @Nullable String retrying,
        @Nullable String waitingFor,
        @Nullable String published,
        @Nullable Instant asOf,
        @Nullable Long ageMillis,
        long deadLetters,
        List<String> warnings,
        List<String> caveats,
        List<Table> tables) {

    public enum State {
        RUNNING,
        SNAPSHOTTING,
        PAUSED,
        HALTED
    }

    public record Column(String name, String type) {}

    public record Findings(@JsonUnwrapped Differences found, boolean repaired) {}

    /** {@code trouble} says why it does not go on at the moment. */
    public record CopyProgress(
            Kind kind,
            @Nullable String cause,
            long rows,
            @Nullable Long estimatedRows,
            @Nullable String trouble) {
        public enum Kind {
            LOAD,
            VERIFY
        }
    }

    /** {@code differences} counts the rows that the last verify found wrong. */
    public record Table(
            String name,
            List<Column> columns,
            List<String> key,
            List<String> partitionBy,
            List<PartitionReport> partitions,
            List<String> warnings,
            List<String> caveats,
            @Nullable Instant verifiedAt,
            @Nullable Long differences,
            @Nullable Findings findings,
            @Nullable CopyProgress progress) {}
}
