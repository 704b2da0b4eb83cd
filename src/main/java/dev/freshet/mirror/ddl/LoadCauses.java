package dev.freshet.mirror.ddl;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Dependence;
import dev.freshet.event.Partition;
import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.Mirror;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides whether what has changed in a table's catalog entry has changed rows in a way that the stream does not tell. */
public final class LoadCauses {
    private final Set<Long> filled;
    private final Set<String> strays;

    /**
     * @param filled those of the tables' new members that hold rows
     * @param strays the tables whose rows came while no mirror took them
     */
    public LoadCauses(Set<Long> filled, Set<String> strays) {
        this.filled = filled;
        this.strays = strays;
    }

    /** Why the mirror's rows of a partition that has been dropped since may not be those that the source last had. */
    public Optional<String> doubtOfDroppedPartition(Mirror mirror, CatalogTable table) {
        return causeInAnyRow(mirror, table).map(cause -> "the partition was dropped after other DDL (" + cause + ")");
    }

    /** Names the DDL that may have changed any row of the mirror, if there was any. */
    private Optional<String> causeInAnyRow(Mirror mirror, CatalogTable table) {
        Map<String, Long> known =
                requireNonNullElse(mirror.origin(), TableOrigin.ANNOUNCED).stamps();
        return Stream.concat(
                        table.definition().columns().stream()
                                .filter(column -> mirror.columnFor(column)
                                        .filter(own -> own.name().equals(column.name()))
                                        .isPresent())
                                .flatMap(column -> Stream.ofNullable(causeInColumn(column, mirror))),
                        table.origin().stamps().entrySet().stream()
                                .filter(stamp -> !known.getOrDefault(stamp.getKey(), stamp.getValue())
                                        .equals(stamp.getValue()))
                                .map(stamp ->
                                        "DDL has changed the " + stamp.getKey().replaceFirst("(?s) #.*", "")))
                .findFirst();
    }

    /** Says why a mirror must be loaded again now that its table is as the catalog says, or nothing if its rows are still right. */
    Optional<String> whyLoadIsNeeded(Mirror mirror, CatalogTable table) {
        TableOrigin known = mirror.catalogued();
        if (!Set.copyOf(mirror.key()).equals(Set.copyOf(table.definition().key()))) {
            return Optional.of("The table's key is another than the mirror's");
        }
        return Stream.of(
                        table.definition().columns().stream()
                                .filter(column -> !isFilledIn(column, mirror))
                                .map(column -> causeInColumn(column, mirror)),
                        table.origin().members().stream().map(member -> causeInMember(member, known, table)),
                        Stream.of(known == null ? null : causeInLostRows(mirror, known, table)))
                .flatMap(Function.identity())
                .filter(Objects::nonNull)
                .findFirst()
                .or(() -> causeInAnyRow(mirror, table));
    }

    /**
     * Returns whether a column is new to a mirror on demand, and can be filled in without a load. A column that a view has come to need is
     * filled in while the others stay right. With no key, rows are found by all of their columns, so it takes a load.
     */
    static boolean isFilledIn(ColumnDefinition column, Mirror mirror) {
        return mirror.isOnDemand()
                && !mirror.key().isEmpty()
                && mirror.columnFor(column).isEmpty();
    }

    /** Says why a column calls for a load: it is new, renamed or of another type. Returns null if it does not. */
    private static @Nullable String causeInColumn(ColumnDefinition column, Mirror mirror) {
        ColumnDefinition own = mirror.columnFor(column).orElse(null);
        if (own == null) {
            return "The column " + column.name() + " is new";
        }
        if (!own.name().equals(column.name())) {
            return "The column " + own.name() + " was renamed";
        }
        // A column that the script has brought has the script's type, which is right for a plain one.
        boolean same = own.origin() == null
                ? mirror.catalogued() == null
                        || (own.doubts().findAny().isEmpty() && own.typed().equals(column.typed()))
                : own.origin().declared().equals(requireNonNull(column.origin()).declared());
        return same ? null : "The column " + column.name() + " has another type or expression";
    }

    /** Says why a table or a partition calls for a load, as when it was attached with rows or truncated. Returns null if it does not. */
    private @Nullable String causeInMember(TableOrigin.Member member, @Nullable TableOrigin known, CatalogTable table) {
        if (strays.contains(member.name().toString())) {
            return "Rows of " + member.name() + " came before the table was known";
        }
        if (known == null) {
            return null;
        }
        TableOrigin.Member was =
                known.members().stream().filter(member::isSameAs).findFirst().orElse(null);
        boolean told = table.isScripted(known) && !member.heir();
        if (was == null) {
            // One that is published on its own may have been written before that.
            boolean withTable = table.origin().members().stream()
                    .anyMatch(root -> root.oid() == table.origin().oid() && root.publication() == member.publication());
            return filled.contains(member.oid()) && !(told && withTable)
                    ? member.name() + " has joined the table, and has rows"
                    : null;
        }
        if (was.publication() != member.publication() && member.publication() != 0) {
            return member.name() + " was added to the publication";
        }
        if (!was.name().equals(member.name()) && !told) {
            // Rows go by name, and another table may have had this one meanwhile.
            return was.name() + " was renamed";
        }
        boolean truncatesTold = told && member.trigger() != 0 && member.trigger() == was.trigger();
        return was.file() == member.file() || truncatesTold ? null : member.name() + " was truncated or rewritten";
    }

    /** Says why rows have left or missed the mirror unseen, as with a new row filter or a dropped partition. Returns null if none have. */
    private static @Nullable String causeInLostRows(Mirror mirror, TableOrigin known, CatalogTable table) {
        if (!Objects.equals(known.filter(), table.origin().filter())) {
            return "The publication's row filter or the table's shard has changed";
        }
        if (known.doubts().stream()
                .anyMatch(doubt -> doubt.code().concerns() == Dependence.VALUES
                        && !table.origin().doubts().contains(doubt))) {
            return "Some of the table's changes did not come until now";
        }
        List<Partition> dropped = table.partitionsGoneFrom(mirror);
        // The range of a dropped partition may since have got rows in the default one, which go with the drop here.
        boolean plain = mirror.partitions().stream()
                        .allMatch(partition -> partition.bounds().isExplicit())
                && table.partitions().stream()
                        .allMatch(partition -> partition.bounds().isExplicit());
        if (!dropped.isEmpty() && (!plain || table.isScripted(known))) {
            return "The partition " + dropped.get(0).name() + " is gone";
        }
        return known.members().stream()
                .filter(member -> table.origin().members().stream().noneMatch(member::isSameAs))
                .filter(member -> member.heir()
                        || (!table.isScripted(known)
                                && dropped.stream()
                                        .noneMatch(partition -> member.name().equals(partition.leaf()))))
                .map(member -> member.name() + " has left the table")
                .findFirst()
                .orElse(null);
    }
}
