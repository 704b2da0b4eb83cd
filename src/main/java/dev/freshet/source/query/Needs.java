package dev.freshet.source.query;

import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.source.code.SourceObject;
import dev.freshet.view.OutsideDefinition;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a query needs of one source.
 *
 * @param columns by each mirror's name. A star stands for all of them.
 * @param objects the types, the code and the extensions' members that it reaches, and the plain views that its functions read
 * @param viewColumns those of each such view
 * @param definitions the names, on the source, of that code and of all the plain views that it reads
 */
record Needs(
        Offer offer,
        Map<TableName, List<String>> columns,
        Set<SourceObject.Extension> extensions,
        List<SourceObject> objects,
        Map<SourceObject, List<TypedColumn>> viewColumns,
        Set<TableName> definitions) {
    /** Returns whether the query needs nothing of this source. */
    boolean isEmpty() {
        return columns.isEmpty() && objects.isEmpty() && definitions.isEmpty();
    }

    /** Returns a digest of each plain view and piece of code that the query has from this source, by which a change there is noticed. */
    List<OutsideDefinition> definitionDigests() {
        return definitions.stream()
                .sorted()
                .map(name -> new OutsideDefinition(offer.source().id(), name, SourceObject.digest(name, offer.objects)))
                .toList();
    }
}
