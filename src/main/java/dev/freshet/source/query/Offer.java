package dev.freshet.source.query;

import dev.freshet.postgres.NewSession;
import dev.freshet.postgres.sql.QualifiedNames;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.catalog.SourceLookup;
import dev.freshet.source.code.SourceObject;
import dev.freshet.source.config.Source;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** What one source has under the names that stand in a query, and what those objects are called in the views' database. */
final class Offer {
    final SourceLookup lookup;
    final List<SourceObject> objects;
    final Supplier<SourceLookup.Description> description;
    private final Map<TableName, List<SourceObject>> byName;

    Offer(SourceLookup lookup, List<String> texts) {
        this.lookup = lookup;
        this.objects = SourceObject.readAllNamedIn(texts, lookup::select);
        this.byName = objects.stream().collect(Collectors.groupingBy(SourceObject::name));
        this.description = SingletonSupplier.of(() -> lookup.describe(objects));
    }

    Source source() {
        return lookup.source();
    }

    /**
     * Returns an object's name in the views' database. {@code extensions} has the schema of each that the views' database has. One that it
     * lacks gets the schema that it has on the source.
     */
    TableName localName(SourceObject object, Map<String, String> extensions) {
        SourceObject.Extension extension = object.extension();
        return extension == null
                ? lookup.rules().mirror(object.name())
                : new TableName(
                        extensions.getOrDefault(extension.name(), object.name().schema()),
                        object.name().table());
    }

    /** Returns an object with every name in its definition as the views' database has it. */
    SourceObject localized(SourceObject object, Map<String, String> extensions) {
        return object.withSchemasMoved(
                name -> localSchemaOf(name, extensions),
                path -> Sql.names(NewSession.schemasIn(path)
                        .flatMap(schema ->
                                Stream.of(lookup.rules().mirror(schema, "").schema(), schema))
                        .distinct()
                        .toList()));
    }

    /** Returns SQL text with the source's schemas replaced by those of the views' database. */
    String localized(String text, Map<String, String> extensions) {
        return QualifiedNames.moved(text, name -> localSchemaOf(name, extensions))
                .text();
    }

    /**
     * The objects that a query reaches, apart from its tables.
     *
     * @param named those that its printed text names, by what they are called here
     * @param words any other names that count, whatever their schema
     * @param views the plain views that its functions read
     */
    List<SourceObject> objectsReachedBy(
            Set<TableName> named, Set<String> words, Set<TableName> views, Map<String, String> extensions) {
        List<SourceObject> reached = objects.stream()
                .filter(object -> object.kind().isRelation()
                        ? object.kind() == SourceObject.Kind.VIEW && views.contains(localName(object, extensions))
                        : named.contains(localName(object, extensions)) || isNamedBy(object, words))
                .collect(Collectors.toCollection(ArrayList::new));
        for (int at = 0; at < reached.size(); at++) {
            Set<String> inside = Stream.of(reached.get(at))
                    .filter(SourceObject::isDefinition)
                    .flatMap(SourceObject::texts)
                    .flatMap(text -> SourceObject.words(text).stream())
                    .collect(Collectors.toSet());
            objects.stream()
                    .filter(object ->
                            !object.kind().isRelation() && isNamedBy(object, inside) && !reached.contains(object))
                    .forEach(reached::add);
        }
        reached.sort(Comparator.comparing(SourceObject::oid));
        return reached;
    }

    /**
     * Returns whether these words name an object. Any text has the operator {@code =}, and so would need every extension that has one for its
     * own type. That type's name brings the extension.
     */
    private static boolean isNamedBy(SourceObject object, Set<String> words) {
        return !object.takesOwnType() && words.contains(object.name().table());
    }

    private @Nullable String localSchemaOf(TableName name, Map<String, String> extensions) {
        return byName.getOrDefault(name, List.of()).stream()
                .findFirst()
                .map(object -> localName(object, extensions).schema())
                .orElse(null);
    }
}
