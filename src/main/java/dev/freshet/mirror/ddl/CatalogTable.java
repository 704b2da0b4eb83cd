package dev.freshet.mirror.ddl;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Partition;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** A table as its source's catalog has it, in the mirrors' names and types. */
public record CatalogTable(TableName name, TableDefinition definition, List<Partition> partitions, TableOrigin origin) {
    /** Whether the mirror was fitted to this very state of the table. */
    public boolean isMirroredBy(Mirror mirror) {
        TableOrigin known = mirror.catalogued();
        return known != null
                && name.equals(mirror.name())
                && known.isSameTable(origin)
                && columnSignatures(definition).equals(columnSignatures(mirror.definition()))
                && Set.copyOf(definition.key()).equals(Set.copyOf(mirror.key()))
                && partitionNames(partitions).equals(partitionNames(mirror.partitions()));
    }

    /** The mirror's partitions that the source has dropped or detached. One may have been made again under the same name. */
    List<Partition> partitionsGoneFrom(Mirror mirror) {
        TableOrigin known = requireNonNullElse(mirror.origin(), TableOrigin.ANNOUNCED);
        Set<String> labels = partitionNames(partitions);
        return mirror.partitions().stream()
                .filter(partition -> known.members().stream()
                        .filter(member -> !isScripted(known) && member.name().equals(partition.leaf()))
                        .findFirst()
                        .map(member -> origin.members().stream().noneMatch(member::isSameAs))
                        .orElseGet(() -> !labels.contains(partition.name())))
                .toList();
    }

    /** Whether the script has told of all DDL since the catalog was last read. */
    boolean isScripted(TableOrigin known) {
        return known.scripted() && origin.scripted();
    }

    /** Returns a text for each column, with its number, name and declaration on the source, by which two definitions are compared. */
    private static List<String> columnSignatures(TableDefinition definition) {
        return definition.columns().stream()
                .map(column -> column.origin() == null
                        ? ""
                        : column.origin().number() + " " + column.name() + " "
                                + column.origin().declared())
                .toList();
    }

    private static Set<String> partitionNames(List<Partition> partitions) {
        return partitions.stream().map(Partition::name).collect(Collectors.toSet());
    }
}
