package dev.freshet.source.catalog;

import dev.freshet.event.DoubtCode;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceCatalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What is wrong with how a source is set up, each with its cure. What makes a mirror wrong is a warning on its table instead. */
final class SetupCheck {
    private static final int MOST_TABLES = 50;

    /** Lists what is wrong with the source's set-up, each with its cure. */
    static List<String> advice(Source source, SourceCatalog catalog, MirrorModel model) {
        List<String> notes = new ArrayList<>();

        if (!model.topics().hasMessages()) {
            notes.add("The source has no message topic, so the script's DDL does not come"
                    + (source.changeOrigin().hasCommitPositions() ? "" : " and no table can be loaded")
                    + ". Subscribe to "
                    + (model.topics().prefix().isEmpty()
                            ? "PREFIX."
                            : model.topics().prefix()) + "message.");
        }
        catalog.tables().stream()
                .filter(model::isWanted)
                .flatMap(table ->
                        model.obstacle(table).or(() -> columnListAdvice(table)).or(() -> model.advice(table)).stream())
                .limit(MOST_TABLES)
                .forEach(notes::add);
        catalog.unlogged().stream()
                .filter(any -> !source.mirrorsOnDemand())
                .filter(table -> model.rules().includes(table.schema(), table.table())
                        && !table.schema().equals(TableName.DATA))
                .limit(MOST_TABLES)
                .forEach(table ->
                        notes.add(DoubtCode.UNLOGGED.of(table, table.sql()).sentence()));
        return notes;
    }

    /** Returns the advice for a table of which the publication sends only some columns. */
    private static Optional<String> columnListAdvice(SourceCatalog.Table table) {
        return Optional.of(
                        "The publication sends only some columns of " + table.qualified()
                                + ", so each changed row is fetched from the source. Take the column list off, or name the others in skip-columns.")
                .filter(note -> table.listsColumns());
    }
}
