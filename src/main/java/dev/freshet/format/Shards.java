package dev.freshet.format;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.Value;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A source's shards, by the mirror's name. Rows are placed twice: as they are read, where their text alone settles it, which keeps most
 * of the other shards' out of the spill; and as they are applied, when the mirror and its types are known.
 * @param keys those that the configuration declares
 * @param upserts whether the stream sends an update as an insert
 * @param plain says of a field whether its strings are the column's own text, and not base64 or the number of a label
 */
public record Shards(
        Map<TableName, Shard> byTable,
        Map<TableName, List<String>> keys,
        boolean upserts,
        Predicate<Shape.Field> plain) {
    public Optional<Shard> of(TableName mirror) {
        return Optional.ofNullable(byTable.get(mirror));
    }

    /** An event that its transaction counts stays, with no change in it. So does a snapshot's row, which may begin or end the snapshot. */
    public List<Event> thin(List<Event> events) {
        return byTable.isEmpty()
                ? events
                : events.stream()
                        .flatMap(event -> {
                            if (!(event instanceof Event.Changes changes)
                                    || changes.changes().size() != 1
                                    || !(changes.changes().get(0) instanceof RowChange row)
                                    || !isForeign(row)) {
                                return Stream.of(event);
                            }
                            return Stream.<Event>of(new Event.Changes(List.of(), changes.order()))
                                    .filter(any -> changes.order().isCounted());
                        })
                        .toList();
    }

    /** Empty for another shard's row. */
    public Optional<RowChange> place(RowChange row, TableName mirror, TableDefinition definition, Format format) {
        Shard shard = byTable.get(mirror);
        if (shard == null) {
            return Optional.of(row);
        }
        shard.obstacle(mirror, definition).ifPresent(cause -> {
            throw ValueRules.refusal(cause);
        });
        ColumnDefinition column = definition.column(shard.column()).orElseThrow();
        Predicate<Value> foreign = value -> !shard.owns(
                value.isNull()
                        ? null
                        : format.reader(
                                        format.described(
                                                mirror,
                                                shard.fieldOf(row.shape()).orElseThrow()),
                                        column)
                                .read(value),
                column.typed().type());
        return shard.passesOver(row, definition.key(), upserts, foreign)
                ? Optional.empty()
                : Optional.of(shard.within(row, definition.key(), foreign));
    }

    private boolean isForeign(RowChange row) {
        Shard shard = byTable.get(row.table());
        return shard != null
                && row.snapshot() == null
                && shard.passesOver(
                        row,
                        keys.get(row.table()),
                        upserts,
                        value -> !value.isNull()
                                && (value.kind() == Value.Kind.JSON
                                        ? value.text().chars().allMatch(Character::isDigit)
                                        : shard.fieldOf(row.shape())
                                                .filter(plain)
                                                .isPresent())
                                && shard.surelyDisowns(value.text()));
    }
}
