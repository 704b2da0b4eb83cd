package dev.freshet.source.code;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.view.inspect.OutsideDefinitions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Notes what a source now has under the names of the plain views and the code that views have from it. A view whose own differ is held. */
@Component
@RequiredArgsConstructor
public final class CodeWatch {
    private final Database database;
    private final OutsideDefinitions definitions;

    /**
     * Stores digests of what the source has now under the names that views use, and drops the code that no view uses. {@code reserved} says
     * that a view may be about to use what none uses yet. The stamps are read first, so that a change in between is seen next time.
     */
    public void storeCurrentDefinitions(Source source, boolean reserved, UnaryOperator<String> select) {
        List<TableName> names = definitions.of(source.id()).stream()
                .map(OutsideDefinitions.OnSource::name)
                .collect(Collectors.toCollection(ArrayList::new));
        if (names.isEmpty()) {
            return;
        }
        Set<TableName> used = definitions.usedOf(source.id());
        for (TableName unused :
                names.stream().filter(name -> !reserved && !used.contains(name)).toList()) {
            database.transaction(() -> {
                new Imports(database, source.id()).drop(unused);
                definitions.forget(source.id(), unused);
            });
            names.remove(unused);
        }
        List<Long> stamps = SourceObject.readStamps(names, select);
        List<SourceObject> objects =
                SourceObject.readNamed(names.stream().map(TableName::table).toList(), select);
        for (int at = 0; at < names.size(); at++) {
            TableName name = names.get(at);
            definitions.save(
                    source.id(),
                    new OutsideDefinitions.OnSource(name, SourceObject.digest(name, objects), stamps.get(at)),
                    source.options().trustFunctions(),
                    false);
        }
    }

    /** Returns whether any plain view or code that views have from the source has changed there since it was last read. */
    public boolean hasChanged(Source source, UnaryOperator<String> select) {
        List<OutsideDefinitions.OnSource> known = definitions.of(source.id());
        return !SourceObject.readStamps(
                        known.stream().map(OutsideDefinitions.OnSource::name).toList(), select)
                .equals(known.stream().map(OutsideDefinitions.OnSource::stamp).toList());
    }
}
