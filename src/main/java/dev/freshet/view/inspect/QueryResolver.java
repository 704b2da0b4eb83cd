package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.QuerySettings;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.Resolution;
import dev.freshet.view.Revision;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Has PostgreSQL print a user's query back with its names resolved, and refuses it where that text would mean something else. */
@Component
@RequiredArgsConstructor
public final class QueryResolver {
    private static final String PSEUDO_TYPE_IN_VIEW = "42P16";
    private static final String INVALID_TIME = "22007";

    /** In the parsed query: which keys each grouping set has, and what the fields of a row are called. */
    private static final Pattern GROUPING_SETS =
            Pattern.compile("\\{GROUPINGSET :kind \\d+ :content (\\(i[ \\d]*\\))?");

    private static final Pattern ROW_FIELDS = Pattern.compile(":row_format \\d+ :colnames \\((?:\\\\.|[^)\\\\])*+\\)");

    private record Printed(
            String text,
            List<String> groupingSets,
            List<String> rowFields,
            List<TypedColumn> columns,
            List<String> wholeRows) {}

    private final Database database;
    private final QueryProbe probe;

    private final PlainViews plainViews;

    private final QueryUses uses;

    public Resolution resolve(String text, QuerySettings settings) {
        return expand(printFaithfully(text, settings), settings);
    }

    /** For a text that PostgreSQL has printed. */
    public Resolution expand(String printed, QuerySettings settings) {
        return plainViews.expand(printed, settings, "v");
    }

    /** As if every materialized view that it reads were a plain one, which tells what adopting them all would come to. */
    public Resolution resolveThroughMaterializedViews(String text, QuerySettings settings) {
        return plainViews.expand(printFaithfully(text, settings), settings, "vm");
    }

    /** Prepares the transaction for the user's own text, and returns what follows the name in a CREATE MATERIALIZED VIEW of it. */
    public String enterAsCreated(Revision revision) {
        QueryText query = QueryText.of(revision.options().query());
        database.execute(revision.querySettings().statement() + "; " + QueryProbe.searchPath(revision.querySettings()));
        return query.aliases() + " AS " + query.select() + "\n";
    }

    /** For a materialized view that is to be adopted. */
    public void refuseHiddenRows(TableName view, Revision revision) {
        QueryUses.Uses used = uses.of(revision.resolved(), revision.querySettings());
        plainViews.refuseHiddenRows(
                view, used.unknownTables() == null ? used.tables().toList() : null);
    }

    private String printFaithfully(String text, QuerySettings settings) {
        QueryText query = QueryText.of(text);
        Printed written = print(query, settings);
        refuseMisprint(written, written.text(), settings);
        TimeLiterals.refuseFrozen(query, spoilt -> failsOnATime(spoilt, settings));
        TimeLiterals.refuseAmbiguous(query, spoilt -> failsOnATime(spoilt, settings));
        return written.text();
    }

    /** An earlier release may have stored a text that means something else than the user's. */
    void refuseMisprint(Revision revision) {
        QuerySettings settings = revision.querySettings();
        asWritten(revision).ifPresent(written -> {
            refuseMisprint(written, stored(revision), settings);
            TimeLiterals.refuseFrozen(
                    QueryText.of(revision.options().query()), spoilt -> failsOnATime(spoilt, settings));
        });
    }

    private boolean failsOnATime(QueryText query, QuerySettings settings) {
        try {
            return probe.with(query, "1", settings, () -> false);
        } catch (QueryFault fault) {
            return SqlErrors.state(fault).equals(INVALID_TIME);
        }
    }

    /**
     * Prepares the transaction to run the user's own text, and returns it. Empty where that has come to mean something else than
     * when the view was defined, as {@code *} does after a column is added.
     */
    public Optional<String> enterAsWritten(Revision revision) {
        Optional<Printed> written = asWritten(revision)
                .filter(printed -> printed.text().equals(stored(revision))
                        || printed.text()
                                .equals(probe.with(stored(revision), revision.querySettings(), probe::definition)));
        written.ifPresent(same -> database.execute(QueryProbe.searchPath(revision.querySettings())));
        return written.map(same -> QueryText.of(revision.options().query())
                .selecting(Sql.list(
                        same.columns(),
                        column -> column.sql() + "::" + column.type().name() + " AS " + column.sql())));
    }

    private static String stored(Revision revision) {
        return requireNonNullElse(revision.unexpanded(), revision.resolved());
    }

    /** Empty for a query that was resolved against a source's own objects, which this database may have in another form. */
    private Optional<Printed> asWritten(Revision revision) {
        if (revision.definitions().stream().anyMatch(definition -> definition.sourceId() != null)) {
            return Optional.empty();
        }
        try {
            return Optional.of(print(QueryText.of(revision.options().query()), revision.querySettings()));
        } catch (QueryFault noLongerValid) {
            return Optional.empty();
        }
    }

    /** A column that holds a whole row is stored as its text. */
    private Printed print(QueryText query, QuerySettings settings) {
        Map<String, String> outputs = new LinkedHashMap<>();
        Printed printed;
        try {
            printed = probe.with(query, "*", settings, this::printed);
            printed.columns().forEach(column -> outputs.put(column.name(), column.sql()));
        } catch (QueryFault fault) {
            if (!SqlErrors.state(fault).equals(PSEUDO_TYPE_IN_VIEW)) {
                throw fault;
            }
            probe.resultTypes(query.selecting("*"), settings)
                    .forEach((name, type) ->
                            outputs.put(name, type.matches("_?record") ? asText(name) : Sql.name(name)));
            printed = probe.with(query, String.join(", ", outputs.values()), settings, this::printed);
        }
        printed.wholeRows().forEach(name -> outputs.put(name, asText(name)));
        return printed.wholeRows().isEmpty()
                ? printed
                : probe.with(query, String.join(", ", outputs.values()), settings, this::printed);
    }

    private Printed printed() {
        String tree = probe.tree();
        return new Printed(
                probe.definition(),
                found(GROUPING_SETS, tree),
                found(ROW_FIELDS, tree),
                database.columns(QueryProbe.VIEW),
                probe.wholeRows());
    }

    private void refuseMisprint(Printed written, String resolved, QuerySettings settings) {
        Printed again = probe.with(resolved, settings, this::printed);
        if (!again.groupingSets().equals(written.groupingSets())) {
            throw QueryFault.invalid(
                    "PostgreSQL cannot print this query back faithfully, since its grouping sets have one expression under two names. Give it the two names in a subquery",
                    "ROLLUP",
                    "CUBE",
                    "SETS");
        }
        // To make USING's columns unique, PostgreSQL renames some, and a whole row then has the new names.
        boolean aliasedUsing =
                Pattern.compile("USING \\([^()]*\\) AS ").matcher(resolved).find();
        boolean renamedRow = resolved.contains("FULL JOIN")
                && Pattern.compile("\\) (\\w+)\\([^()]*_\\d+\\b")
                        .matcher(resolved)
                        .results()
                        .anyMatch(alias -> resolved.contains(alias.group(1) + ".*"));
        if (renamedRow
                || (aliasedUsing
                        && (!again.rowFields().equals(written.rowFields())
                                || (written.text().equals(resolved)
                                        && !again.text().equals(resolved))))) {
            throw QueryFault.invalid(
                    "PostgreSQL cannot print this query back faithfully. Write its join with ON instead of USING",
                    "USING");
        }
    }

    private static String asText(String column) {
        return Sql.name(column) + "::text AS " + Sql.name(column);
    }

    private static List<String> found(Pattern pattern, String tree) {
        return pattern.matcher(tree).results().map(MatchResult::group).toList();
    }
}
