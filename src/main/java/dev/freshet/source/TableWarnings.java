package dev.freshet.source;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Every reason why a mirror may not be the source's table as of one commit.
 *
 * @param caveats what follows from how the source is set up, and stands whatever anybody does with the table
 * @param ofColumns by column; they concern only the views that use it
 */
public record TableWarnings(List<String> ofTable, List<String> caveats, Map<String, String> ofColumns) {
    /** For a view that uses these columns. A star stands for the whole row. */
    public Stream<String> concerning(List<String> columns) {
        return Stream.of(
                        ofTable.stream(),
                        caveats.stream(),
                        ofColumns.entrySet().stream()
                                .filter(column -> columns.contains("*") || columns.contains(column.getKey()))
                                .map(Map.Entry::getValue))
                .flatMap(Function.identity());
    }

    TableWarnings under(String prefix, List<String> shared, List<String> sharedCaveats) {
        Map<String, String> columns = new LinkedHashMap<>();
        ofColumns.forEach((column, warning) -> columns.put(column, prefix + warning));
        return new TableWarnings(
                Stream.concat(shared.stream(), ofTable.stream().map(prefix::concat))
                        .toList(),
                Stream.concat(sharedCaveats.stream(), caveats.stream().map(prefix::concat))
                        .toList(),
                columns);
    }
}
