package dev.freshet.capture;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.event.Partition;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the service knows of a table in place, besides its catalog.
 *
 * @param slots which column each of a log row's cells holds. A column keeps its place, so that older rows stay readable.
 * @param byRow whether its triggers fire for each row, as in a tree of tables, and not for each statement
 * @param functions a digest of its triggers' functions; null until it has any
 * @param broken whether changes may be missing from its log, so that it needs a new one. Its views have a barrier for that.
 * @param partitions its own, by their oids
 * @param horizon every transaction before this one had ended when the catalog was read
 * @param crowded the columns in which one value has been seen to stand for very many rows
 */
public record CaptureState(
        @JsonProperty("slots") List<Slot> slots,
        @JsonProperty("byRow") boolean byRow,
        @JsonProperty("functions") @Nullable String functions,
        @JsonProperty("broken") boolean broken,
        @JsonProperty("partitions") Map<Long, Partition> partitions,
        @JsonProperty("horizon") long horizon,
        @JsonProperty("crowded") Set<String> crowded) {
    static final CaptureState NEW = new CaptureState(List.of(), false, null, true, Map.of(), 0, Set.of());

    /** The place of the column with this number. It has no name and no type while the column is not logged. */
    public record Slot(
            @JsonProperty("number") int number,
            @JsonProperty("name") @Nullable String name,
            @JsonProperty("type") @Nullable ColumnType type) {}

    /** The logged columns. */
    List<String> names() {
        return slots.stream().flatMap(slot -> Stream.ofNullable(slot.name())).toList();
    }

    /** The slots in which exactly these columns are logged. {@code typed} has at least their types. */
    List<Slot> slotsFor(List<CapturedTable.Column> logged, List<TypedColumn> typed) {
        return Stream.concat(slots.stream().map(Slot::number), logged.stream().map(CapturedTable.Column::number))
                .distinct()
                .map(number -> logged.stream()
                        .filter(column -> column.number() == number)
                        .flatMap(column ->
                                typed.stream().filter(each -> each.name().equals(column.name())))
                        .findFirst()
                        .map(column -> new Slot(number, column.name(), column.type()))
                        .orElse(new Slot(number, null, null)))
                .toList();
    }

    /** After a reading of the catalog. */
    CaptureState compared(List<Slot> kept, boolean nowBroken, Map<Long, Partition> nowPartitions, long nowHorizon) {
        return new CaptureState(kept, byRow, functions, nowBroken, nowPartitions, nowHorizon, crowded);
    }

    CaptureState installed(List<Slot> logged, boolean nowByRow, String digest) {
        return new CaptureState(logged, nowByRow, digest, false, partitions, horizon, crowded);
    }

    /** A column stays crowded, so that statistics which waver do not change a plan back and forth. */
    CaptureState crowdedToo(Set<String> more) {
        Set<String> all = new TreeSet<>(crowded);
        all.addAll(more);
        return new CaptureState(slots, byRow, functions, broken, partitions, horizon, all);
    }
}
