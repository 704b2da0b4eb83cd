package dev.freshet.source.postgres;

import dev.freshet.event.DoubtCode;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What is wrong with how a source is set up, each with its cure. What makes a mirror wrong is a warning on its table instead. */
final class SetupCheck {
    private static final int MOST_TABLES = 50;

    private SetupCheck() {}

    static List<String> of(Source source, SourceCatalog catalog, MirrorModel model) {
        List<String> notes = new ArrayList<>();
        if (catalog.publications().isEmpty() && !source.readsSlot()) {
            notes.add(
                    "The database has no publication"
                            + (source.options().publication() == null
                                    ? ""
                                    : " " + source.options().publication())
                            + ". Start the connector with plugin.name=pgoutput, and check that database.url is the database that it reads.");
        }
        if (!model.topics().hasMessages()) {
            notes.add("The source has no message topic, so the script's DDL does not come"
                    + (source.options().hasCommitPositions() ? "" : " and no table can be loaded") + ". Subscribe to "
                    + (model.topics().prefix().isEmpty()
                            ? "PREFIX."
                            : model.topics().prefix()) + "message.");
        }
        catalog.tables().stream()
                .filter(model::isWanted)
                .flatMap(table ->
                        model.obstacle(table).or(() -> columnList(table)).or(() -> model.advice(table)).stream())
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

    private static Optional<String> columnList(SourceCatalog.Table table) {
        return Optional.of(
                        "The publication sends only some columns of " + table.qualified()
                                + ", so each changed row is fetched from the source. Take the column list off, or name the others in skip-columns.")
                .filter(note -> table.listsColumns());
    }
}
