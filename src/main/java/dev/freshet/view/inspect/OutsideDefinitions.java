package dev.freshet.view.inspect;

import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableDoubt;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.OutsideDefinition;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Tells whether the plain views and the code that a view's query was resolved through are still as they were. */
@Component
@RequiredArgsConstructor
public final class OutsideDefinitions {
    /**
     * All objects of one name, as their source has them now.
     *
     * @param digest empty if it has none
     * @param stamp changes with their rows in the source's catalog
     */
    public record OnSource(TableName name, String digest, long stamp) {}

    private record Current(String digest, boolean followed) {}

    private final Database database;
    private final PlainViews plainViews;
    private final Views views;

    /** In the current snapshot. */
    public List<TableDoubt> doubts(View view) {
        List<TableDoubt> doubts = new ArrayList<>();
        for (OutsideDefinition definition : view.revision().definitions()) {
            Current current = current(definition);
            if (!current.digest().equals(definition.digest())) {
                Doubt doubt = !current.followed()
                        ? DoubtCode.CODE_CHANGED.of(view.name())
                        : views.unresolved(view)
                                .map(cause -> DoubtCode.DEFINITION_BROKEN.of(view.name(), cause))
                                .orElse(DoubtCode.DEFINITION_CHANGED.of(view.name()));
                doubts.add(new TableDoubt(definition.name(), null, doubt));
            }
        }
        return doubts;
    }

    /** Whether something has changed, and the service may follow all of it without being asked. */
    public boolean shouldResolveAgain(View view) {
        List<TableDoubt> doubts = doubts(view);
        return !doubts.isEmpty() && doubts.stream().noneMatch(doubt -> doubt.code() == DoubtCode.CODE_CHANGED);
    }

    /** What any view has from a source, also through a query that may come back. */
    public Set<TableName> usedOf(int sourceId) {
        return views.all().stream()
                .flatMap(view -> Stream.concat(Stream.of(view.revision()), Stream.ofNullable(view.previous())))
                .flatMap(revision -> revision.definitions().stream())
                .filter(definition -> Objects.equals(definition.sourceId(), sourceId))
                .map(OutsideDefinition::name)
                .collect(Collectors.toSet());
    }

    public List<OnSource> of(int sourceId) {
        return database.query(
                "SELECT schema_name, object_name, digest, stamp FROM freshet.source_definition WHERE source_id = ?",
                (row, number) -> new OnSource(
                        new TableName(row.getString(1), row.getString(2)), row.getString(3), row.getLong(4)),
                sourceId);
    }

    /** {@code imported} says that this database has just been given it. */
    public void save(int sourceId, OnSource found, boolean trusted, boolean imported) {
        database.sql("""
                INSERT INTO freshet.source_definition AS d
                        SELECT :source, :schema, :name, :digest, :digest, :stamp, :trusted WHERE NOT EXISTS (
                            SELECT FROM freshet.source_definition
                            WHERE (source_id, schema_name, object_name, digest, stamp, trusted) = (:source, :schema, :name, :digest, :stamp, :trusted))
                        ON CONFLICT (source_id, schema_name, object_name) DO UPDATE
                        SET (digest, imported, stamp, trusted) = (:digest, CASE WHEN :imported THEN :digest ELSE d.imported END, :stamp, :trusted)""")
                .param("source", sourceId)
                .param("schema", found.name().schema())
                .param("name", found.name().table())
                .param("digest", found.digest())
                .param("stamp", found.stamp())
                .param("trusted", trusted)
                .param("imported", imported)
                .update();
    }

    public void forget(int sourceId, TableName name) {
        database.execute(
                "DELETE FROM freshet.source_definition WHERE (source_id, schema_name, object_name) = (?, ?, ?)",
                sourceId,
                name.schema(),
                name.table());
    }

    /** What differs between the source and this database has a digest that no view has. */
    private Current current(OutsideDefinition definition) {
        return definition.sourceId() == null
                ? new Current(plainViews.digest(definition.name()), true)
                : database.sql(
                                "SELECT CASE imported WHEN digest THEN digest ELSE '' END AS digest, trusted AS followed FROM freshet.source_definition WHERE (source_id, schema_name, object_name) = (?, ?, ?)")
                        .params(
                                definition.sourceId(),
                                definition.name().schema(),
                                definition.name().table())
                        .query(Current.class)
                        .optional()
                        .orElse(new Current("", false));
    }
}
