package dev.freshet.mirror.infer;

import static java.util.stream.Collectors.joining;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.ForeignKey;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.format.Shards;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.ForeignKeys;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.rows.RowReader;
import dev.freshet.mirror.rows.StagedRows;
import dev.freshet.mirror.rows.StagingTable;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.CopyRows;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Does to mirrors what MySQL's foreign keys do to their tables, of which the binlog has no rows.
 *
 * <pre>
 * the binlog    insert item 7 of order 1    delete order 1    delete order 2
 * the mirrors   items gets 7                orders loses 1 and 2, and then items loses their rows, and so on downwards
 * </pre>
 *
 * Deletes wait, so that many take one statement, and because Debezium sends a change of key as a delete and an insert. Where it cannot be
 * known which rows MySQL has changed, the child is doubted instead.
 */
public final class Cascades {
    /** What is known of a change's place among those of other tables. */
    public enum Order {
        EXACT,
        /** It may come again after later ones. That does a delete no harm, but a key that is changed twice may take the wrong rows along. */
        MAY_REPEAT,
        UNKNOWN
    }

    /** {@code ahead} are the children that a load has brought past the change. */
    private record Run(Mirror parent, Order order, Set<TableName> ahead) {}

    private final Database database;
    private final CachedMirrors mirrors;
    private final Format format;
    private final Shards shards;
    private final ForeignKeys foreignKeys;
    private final Function<Mirror, StagedRows> staged;

    private final List<RowReader.Row> deleted = new ArrayList<>();
    private final IdentityHashMap<Shape, RowReader> readers = new IdentityHashMap<>();
    private @Nullable List<ForeignKeys.OfChild> keys;
    private @Nullable Run run;

    public Cascades(
            Database database,
            CachedMirrors mirrors,
            Format format,
            Shards shards,
            Function<Mirror, StagedRows> staged) {
        this.database = database;
        this.mirrors = mirrors;
        this.format = format;
        this.shards = shards;
        this.foreignKeys = new ForeignKeys(database, mirrors);
        this.staged = staged;
    }

    /** Writes a row, and repeats what foreign keys do to its children. {@code write} gathers the row itself, and {@code flush} writes all that is gathered. */
    public void writeAndCascade(
            RowChange row,
            Mirror target,
            Supplier<Order> order,
            Predicate<Mirror> ahead,
            Runnable write,
            Runnable flush) {
        if (actingKeys().isEmpty()) {
            write.run();
            return;
        }
        boolean acts = row.kind() != RowChange.Kind.INSERT && !children(target).isEmpty();
        Run own = acts
                ? new Run(
                        target,
                        order.get(),
                        actingKeys().stream()
                                .map(ForeignKeys.OfChild::child)
                                .filter(ahead)
                                .map(Mirror::name)
                                .collect(Collectors.toSet()))
                : null;
        boolean continues = own != null
                && run != null
                && run.parent().name().equals(target.name())
                && run.order() == own.order()
                && run.ahead().equals(own.ahead());
        RowReader.Row before = own == null
                ? null
                : row.kind() == RowChange.Kind.MOVE && continues && !deleted.isEmpty()
                        ? deleted.remove(deleted.size() - 1)
                        : readImage(row, target, row.before());
        boolean deletes = row.kind() == RowChange.Kind.DELETE;
        if (!deleted.isEmpty()
                && !(deletes && continues)
                && ((deletes && acts)
                        || actingKeys().stream()
                                .anyMatch(each -> each.child().name().equals(target.name())))) {
            flush.run();
        }
        write.run();
        if (own != null && before != null && deletes) {
            run = own;
            deleted.add(before);
        } else if (own != null && before != null) {
            RowReader.Row after = readImage(row, target, row.after());
            if (referredColumnNumbers(target)
                    .anyMatch(at -> !Objects.equals(before.values()[at], after.values()[at])
                            && (row.kind() == RowChange.Kind.MOVE
                                    || !before.absent().get(at)))) {
                flush.run();
                cascadeFrom(own, List.of(before), after);
            }
        }
    }

    /** Cascades the deletes that have been gathered. It is called after the gathered rows are written. */
    public void flush() {
        if (run != null && !deleted.isEmpty()) {
            cascadeFrom(run, List.copyOf(deleted), null);
        }
        forget();
    }

    /** Discards the gathered deletes and the cached keys. */
    public void forget() {
        deleted.clear();
        readers.clear();
        keys = null;
        run = null;
    }

    /**
     * Doubts the children of a table that has been loaded, unless they were loaded at the same position. The stream no longer brings the
     * changes that cascade to them.
     */
    public void afterParentLoaded(Mirror parent) {
        children(parent).stream()
                .filter(each -> !each.child().name().equals(parent.name())
                        && !Objects.equals(each.child().loadedAt(), parent.loadedAt()))
                .forEach(each -> foreignKeys.doubt(each.child(), parent.name() + " was loaded as of another position"));
        forget();
    }

    /** Starts a cascade from parent rows that were deleted, or with {@code after} from one whose key has changed. */
    private void cascadeFrom(Run from, List<RowReader.Row> before, RowReader.@Nullable Row after) {
        Mirror parent = from.parent();
        List<Integer> referred = referredColumnNumbers(parent).boxed().toList();
        String cause = from.order() == Order.UNKNOWN
                ? "nothing orders the stream's tables against each other"
                : before.stream().anyMatch(row -> referred.stream().anyMatch(row.absent()::get))
                        ? "a change of " + parent.name() + " lacked its old row"
                        : null;
        CopyRows rows = new CopyRows();
        for (RowReader.Row row : before) {
            rows.add(null);
            referred.forEach(at -> rows.add(row.values()[at]));
            for (int at = 0; at < row.values().length; at++) {
                rows.add(
                        after == null || !referred.contains(at)
                                ? null
                                : (after.absent().get(at) ? row : after).values()[at]);
            }
            rows.endRow();
        }
        cascadeToChildren(
                parent, StagingTable.fill(database, stagingColumns(parent, 0), rows), after == null, from, cause, 1);
    }

    /** Applies staged changes of a parent to each child, and on to their children. A child whose rows cannot be known is doubted instead. */
    private void cascadeToChildren(
            Mirror parent, String changes, boolean gone, Run from, @Nullable String unknown, int depth) {
        for (ForeignKeys.OfChild each : children(parent)) {
            ForeignKey.Action action = gone ? each.key().onDelete() : each.key().onUpdate();
            Mirror child = each.child();
            String cause = unknown != null ? unknown : obstacle(each, parent);
            if (action == ForeignKey.Action.NONE) {
                continue;
            }
            if (from.ahead().contains(child.name())) {
                children(child).stream()
                        .map(ForeignKeys.OfChild::child)
                        .filter(below -> !from.ahead().contains(below.name()))
                        .forEach(
                                below -> foreignKeys.doubt(below, child.name() + " was loaded as of another position"));
            } else if (cause != null) {
                foreignKeys.doubt(child, cause);
            } else {
                String found = StagingTable.createOrEmpty(database, stagingColumns(child, depth));
                boolean deletes = gone && action == ForeignKey.Action.CASCADE;
                if (database.execute(stageChildRowsSql(each, parent, changes, gone, action, found)) > 0) {
                    staged.apply(child).remove("SELECT \"freshet$place_" + depth + "\" FROM " + found);
                    if (!deletes) {
                        staged.apply(child).add(found);
                    }
                    if (!gone && from.order() == Order.MAY_REPEAT) {
                        foreignKeys.doubt(
                                child,
                                "a key of " + parent.name() + " has changed, and nothing tells that from a replay");
                    }
                    cascadeToChildren(child, found, deletes, from, null, depth + 1);
                }
            }
        }
    }

    /** Returns the statement that stages the child's rows which the parent's changes concern, as they are to be. It creates the index for that. */
    private String stageChildRowsSql(
            ForeignKeys.OfChild each,
            Mirror parent,
            String changes,
            boolean gone,
            ForeignKey.Action action,
            String into) {
        Mirror child = each.child();
        List<String> own = child.definition().spelt(each.key().columns());
        List<String> theirs = parent.definition().spelt(each.key().parentColumns());
        TableName index = new TableName(
                child.name().schema(),
                "freshet$refers_" + child.log().id() + "_"
                        + Sql.digest(own.toString()).toString().substring(0, 8));
        if (!database.hasRelation(index)) {
            database.execute(
                    "CREATE INDEX %s ON %s (%s)".formatted(Sql.name(index.table()), child.sql(), Sql.names(own)));
        }
        String old = Sql.list(
                theirs,
                column -> "s." + oldValueColumn(parent.definition().names().indexOf(column)));
        Stream<String> values = child.definition().names().stream()
                .map(column -> !own.contains(column)
                        ? "m." + Sql.name(column)
                        : gone || action == ForeignKey.Action.SET_NULL
                                ? "NULL"
                                : "s." + Sql.name(theirs.get(own.indexOf(column))));
        return Sql.of("""
                INSERT INTO ${into} SELECT m.ctid, ${values}
                FROM (SELECT DISTINCT ON (${old}) * FROM ${changes} s WHERE ${changed}) s,
                LATERAL (SELECT ctid, * FROM ${child} WHERE (${columns}) = (${old}) OFFSET 0) m""")
                .with("into", into)
                .with(
                        "values",
                        Stream.concat(
                                        referredColumnNumbers(child)
                                                .mapToObj(at -> child.definition()
                                                        .typed()
                                                        .get(at)
                                                        .of("m")),
                                        values)
                                .collect(joining(", ")))
                .with("old", old)
                .with("changes", changes)
                .with(
                        "changed",
                        gone
                                ? "true"
                                : "(" + old + ") IS DISTINCT FROM ("
                                        + Sql.list(theirs, column -> "s." + Sql.name(column)) + ")")
                .with("child", child.sql())
                .with("columns", Sql.names(own))
                .text();
    }

    /** Says why a foreign key's action cannot be repeated here, or returns null if it can. */
    private @Nullable String obstacle(ForeignKeys.OfChild each, Mirror parent) {
        List<Optional<ColumnDefinition>> columns = Stream.concat(
                        findColumns(each.child(), each.key().columns()),
                        findColumns(parent, each.key().parentColumns()))
                .toList();
        if (columns.stream().anyMatch(Optional::isEmpty)) {
            return "a column of the key is not mirrored";
        } else if (columns.stream()
                .flatMap(Optional::stream)
                .anyMatch(column -> column.doubts().findAny().isPresent())) {
            return "MySQL may match the key's values otherwise, as by ignoring case";
        }
        return shards.of(each.child().name())
                .filter(shard -> each.key().columns().stream().anyMatch(shard.column()::equalsIgnoreCase))
                .filter(any -> each.key().onUpdate() != ForeignKey.Action.NONE
                        || each.key().onDelete() == ForeignKey.Action.SET_NULL)
                .map(any -> "it may move rows to another shard")
                .orElse(null);
    }

    /** Returns the column list of a cascade's staging table: where a row is, what children knew it by, and its new values. Each depth has its own. */
    private String stagingColumns(Mirror mirror, int depth) {
        List<TypedColumn> columns = mirror.definition().typed();
        return Stream.of(
                        Stream.of("\"freshet$place_" + depth + "\" tid"),
                        referredColumnNumbers(mirror)
                                .mapToObj(at -> oldValueColumn(at) + " "
                                        + columns.get(at).type().sql()),
                        columns.stream().map(TypedColumn::definition))
                .flatMap(Function.identity())
                .collect(joining(", "));
    }

    private static String oldValueColumn(int column) {
        return "\"freshet$old_" + column + "\"";
    }

    private static Stream<Optional<ColumnDefinition>> findColumns(Mirror mirror, List<String> names) {
        return mirror.definition().spelt(names).stream().map(mirror.definition()::column);
    }

    /** The numbers of the columns that children refer to. */
    private IntStream referredColumnNumbers(Mirror parent) {
        return children(parent).stream()
                .flatMap(each -> parent.definition().spelt(each.key().parentColumns()).stream())
                .mapToInt(parent.definition().names()::indexOf)
                .filter(at -> at >= 0)
                .distinct();
    }

    private RowReader.Row readImage(RowChange row, Mirror target, List<Value> image) {
        return readers.computeIfAbsent(row.shape(), shape -> new RowReader(target, shape, format, false))
                .read(image);
    }

    /** Returns the foreign keys with actions that refer to this table. */
    private List<ForeignKeys.OfChild> children(Mirror parent) {
        return actingKeys().stream()
                .filter(each -> each.key().parent().equals(parent.name()))
                .toList();
    }

    /** Returns the source's foreign keys that cascade or set NULL, which are read once. */
    private List<ForeignKeys.OfChild> actingKeys() {
        if (keys == null) {
            keys = mirrors.all().stream().anyMatch(Mirror::isOfMysql) ? foreignKeys.withActions() : List.of();
        }
        return keys;
    }
}
