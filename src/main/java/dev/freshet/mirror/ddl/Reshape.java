package dev.freshet.mirror.ddl;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.TableDefinition;
import dev.freshet.mirror.Mirror;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;

/**
 * Gives a mirror the columns and the key that it should have. Records, DDL that describes a table, exports and the source's
 * catalog each work out a wanted definition, and this class applies the difference.
 */
@RequiredArgsConstructor
public final class Reshape {
    private final TableDdl tables;
    private final ColumnDdl columns;

    /** Changes the mirror's columns, and then its key, to the wanted ones. */
    public Mirror to(Mirror mirror, TableDefinition wanted) {
        return tables.changeKey(toColumns(mirror, wanted.columns()), wanted.key());
    }

    /** Drops, renames, retypes and adds columns until the mirror has the wanted ones. A column whose name another one takes steps aside first. */
    public Mirror toColumns(Mirror mirror, List<ColumnDefinition> wanted) {
        Map<String, ColumnDefinition> successors = new HashMap<>();
        wanted.forEach(column -> mirror.columnFor(column).ifPresent(own -> successors.put(own.name(), column)));
        Map<String, UnaryOperator<Mirror>> renames = new HashMap<>();
        Mirror changed = mirror;
        for (String name : mirror.definition().names()) {
            ColumnDefinition successor = successors.get(name);
            if (successor == null) {
                changed = columns.drop(changed, name);
            } else if (!successor.name().equals(name)) {
                boolean taken = wanted.stream().anyMatch(column -> column.name().equals(name));
                String aside =
                        "freshet$aside_" + requireNonNull(successor.origin()).number();
                String reason = TableDdl.describeRename("column", name, successor.name());
                renames.put(
                        successor.name(), now -> columns.rename(now, taken ? aside : name, successor.name(), reason));
                changed = taken ? columns.rename(changed, name, aside, reason) : changed;
            }
        }
        for (ColumnDefinition column : wanted) {
            changed = addOrRetype(
                    renames.getOrDefault(column.name(), UnaryOperator.identity())
                            .apply(changed),
                    column);
        }
        return changed;
    }

    /** Adds a column, or changes the one of that name. Its values must convert exactly, unless a load follows or it is doubted. */
    private Mirror addOrRetype(Mirror mirror, ColumnDefinition column) {
        ColumnDefinition own = mirror.column(column.name()).orElse(null);
        if (own == null) {
            return columns.add(mirror, column);
        }
        boolean mayLoseValues = column.origin() != null || column.doubt() != null;
        return mayLoseValues || own.typed().equals(column.typed())
                ? columns.convertOrClear(mirror, column)
                : columns.convertExactly(mirror, column);
    }
}
