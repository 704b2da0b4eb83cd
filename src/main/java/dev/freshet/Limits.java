package dev.freshet;

import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * How much the service takes before it refuses or holds back.
 *
 * @param recordSize of one Kafka record's value
 * @param spillEvents that one source holds; past this, only what the oldest transaction waits for is read
 * @param logRows by which a view may fall behind a table before it is cut loose
 * @param waitingTasks for one view
 * @param requestSize of one HTTP request's body
 */
public record Limits(
        @DefaultValue("16MB") DataSize recordSize,
        @DefaultValue("50000000") long spillEvents,
        @DefaultValue("50000000") long logRows,
        @DefaultValue("100") int waitingTasks,
        @DefaultValue("1MB") DataSize requestSize) {}
