package dev.freshet.refresh.queue;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/**
 * What an audit found.
 *
 * @param missing rows that the query has and the view lacks
 * @param extra rows that the view has and the query lacks
 * @param skippedPartitions stale on request, and so not compared
 * @param asWritten whether the query ran as the user wrote it, and not as it was resolved when the view was defined
 */
public record AuditResult(
        @JsonProperty("equal") boolean equal,
        @JsonProperty("missing") long missing,
        @JsonProperty("extra") long extra,
        @JsonProperty("missingRows") List<String> missingRows,
        @JsonProperty("extraRows") List<String> extraRows,
        @JsonProperty("skippedPartitions") List<String> skippedPartitions,
        @JsonProperty("tolerance") double tolerance,
        @JsonProperty("asWritten") boolean asWritten) {}
