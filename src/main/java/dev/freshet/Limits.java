package dev.freshet;

import java.time.Duration;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * How much the service takes before it refuses or holds back.
 *
 * @param recordSize Largest value of one Kafka record, and largest row that is taken from a slot.
 * @param spillEvents Events that one source holds. Past this, only what the oldest transaction waits for is read.
 * @param logRows Rows by which a view may fall behind a table before it is cut loose.
 * @param logSize Size of the change log of one table in place. Past this, its triggers stop logging, and its views are rebuilt.
 * @param deadLetters Dead letters that one source may have, not counting mended ones. Past this, a bad record halts it.
 * @param waitingTasks Tasks that may wait for one view.
 * @param requestSize Largest body of one HTTP request.
 * @param openRequests POST requests that one replica serves at a time.
 * @param retainedWal WAL that the slot of a paused or halted source may keep. Past this, the slot is given up.
 * @param silence How long a session of the service may keep PostgreSQL waiting before it is ended.
 */
public record Limits(
        @DefaultValue("16MB") DataSize recordSize,
        @DefaultValue("50000000") long spillEvents,
        @DefaultValue("50000000") long logRows,
        @DefaultValue("1GB") DataSize logSize,
        @DefaultValue("100000") long deadLetters,
        @DefaultValue("100") int waitingTasks,
        @DefaultValue("1MB") DataSize requestSize,
        @DefaultValue("150") int openRequests,
        @DefaultValue("10GB") DataSize retainedWal,
        @DefaultValue("30s") Duration silence) {}
