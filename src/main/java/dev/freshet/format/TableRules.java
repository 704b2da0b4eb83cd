package dev.freshet.format;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.TableChange;
import dev.freshet.postgres.sql.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Which of a source's tables and columns are mirrored, and under what names. Patterns, {@code skipped} and {@code only} use the source's names. */
public record TableRules(
        @Nullable Pattern include,
        @Nullable Pattern exclude,
        Map<String, String> schemas,
        Map<String, Set<String>> skipped,
        Map<String, Set<String>> only) {
    /** Where the source script keeps its own records, which a publication of all tables brings along. */
    private static final String SCRIPT_SCHEMA = "freshet_source";

    public boolean includes(String qualified) {
        return !qualified.startsWith(SCRIPT_SCHEMA + ".")
                && (include == null || include.matcher(qualified).matches())
                && (exclude == null || !exclude.matcher(qualified).matches());
    }

    public boolean includes(String schema, String table) {
        return (include == null && exclude == null) ? !schema.equals(SCRIPT_SCHEMA) : includes(schema + "." + table);
    }

    /** With only the schemas that get another name, and whose own no mirror takes. */
    public TableRules renamedOnly() {
        String renamed = schemas.keySet().stream()
                .filter(schema -> !schemas.containsValue(schema))
                .map(schema -> "|" + Pattern.quote(schema + "."))
                .collect(joining());
        return new TableRules(
                Pattern.compile("(?=(?!)" + renamed + ")(?:" + requireNonNullElse(include, "(?s).*") + ")"),
                exclude,
                schemas,
                skipped,
                only);
    }

    public TableName mirror(String schema, String table) {
        return new TableName(schemas.getOrDefault(schema, schema), table);
    }

    public TableName mirror(TableName source) {
        return mirror(source.schema(), source.table());
    }

    public boolean skipsAny() {
        return !only.isEmpty() || !skipped.isEmpty();
    }

    /** The columns that are listed as skipped, in any table. */
    public Set<String> skippedAnywhere() {
        return skipped.values().stream().flatMap(Set::stream).collect(Collectors.toSet());
    }

    /**
     * Says of a mirror's column whether it is never stored. Rows may come under the name of a partition, before anything says that it is one;
     * so a column that is listed as skipped is also skipped in a table whose name is the declared one, an underscore and more.
     */
    public Predicate<String> skippedIn(TableName mirror) {
        Set<String> columns = new HashSet<>();
        skipped.forEach((table, names) -> {
            TableName declared = mirror(TableName.parse(table));
            if (declared.equals(mirror) || mirror.toString().startsWith(declared + "_")) {
                columns.addAll(names);
            }
        });
        List<Set<String>> kept = only.entrySet().stream()
                .filter(table -> mirror(TableName.parse(table.getKey())).equals(mirror))
                .map(Map.Entry::getValue)
                .toList();
        return column -> columns.contains(column) || kept.stream().anyMatch(names -> !names.contains(column));
    }

    /** The change as it concerns the mirrors, if it does. Formats pass their DDL through here, in the source's names. */
    public Optional<TableChange> localize(TableChange change) {
        return LocalizeChange.of(change, this);
    }
}
