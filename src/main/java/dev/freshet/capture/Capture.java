package dev.freshet.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.Partition;
import dev.freshet.event.TableDoubt;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The control record of a table in place. Like a view, it goes by the table's name.
 *
 * @param catalog the text that {@code table} was read from
 * @param table as it was when barriers were last raised for it; null while there is no such table
 * @param log its generation is 0 until the table has triggers
 */
public record Capture(
        TableName name,
        CaptureLog log,
        @Nullable String catalog,
        @Nullable CapturedTable table,
        CaptureState state) {
    public List<Partition> partitions() {
        return List.copyOf(new TreeMap<>(state.partitions()).values());
    }

    /** Changes whenever the partitions do. */
    public UUID partitionsVersion() {
        return Sql.digest(partitions().toString());
    }

    /** Changes whenever a plan that reads the table could. */
    public String shape() {
        return table == null
                ? ""
                : Sql.digest(table.shape() + new TreeSet<>(state.crowded())).toString();
    }

    public List<TableDoubt> doubts() {
        return table == null ? List.of() : table.doubts();
    }

    boolean canBeLogged() {
        return table != null && table.obstacle().isEmpty();
    }

    /** Whether its log has all changes to these columns. */
    boolean logs(Predicate<String> used) {
        return table != null
                && !state.broken()
                && table.needed(used).stream().allMatch(column -> state.names().contains(column.name()));
    }

    /**
     * A SELECT of the weight, under {@link ChangeLog#WEIGHT}, and of the logged columns, under their names. {@code rows} is
     * a SELECT from a log. It is fenced off, so that no other row's text is parsed: that may be of an earlier type.
     */
    public String typed(String rows) {
        return "SELECT %s FROM (%s OFFSET 0) logged"
                .formatted(
                        Stream.concat(
                                        Stream.of("weight AS " + ChangeLog.WEIGHT),
                                        state.names().stream().map(name -> value(name) + " AS " + Sql.name(name)))
                                .collect(joining(", ")),
                        rows);
    }

    /** A logged column's value in a log's row. The owner of a type may have made a cast from text, so JSON is made to call its input function. */
    String value(String column) {
        int place = IntStream.range(0, state.slots().size())
                .filter(at -> column.equals(state.slots().get(at).name()))
                .findFirst()
                .orElseThrow();
        ColumnType type = requireNonNull(state.slots().get(place).type());
        String cell = "cells[" + (place + 1) + "]";
        return (type.name().contains(".")
                                ? "(SELECT v FROM json_to_record(json_build_object('v', %s)) AS parsed (v %s))"
                                : "%s::%s")
                        .formatted(cell, type.name())
                + (type.collation() == null ? "" : " COLLATE " + type.collation());
    }

    Capture with(CaptureState newState) {
        return new Capture(name, log, catalog, table, newState);
    }
}
