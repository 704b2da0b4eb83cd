package dev.freshet.source.report;

import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableDoubt;
import dev.freshet.mirror.Mirror;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.WireFormat;
import dev.freshet.source.parts.ChangeStream;
import dev.freshet.source.publish.SourceTables;
import dev.freshet.source.state.SourceStates;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of one source, and what its report and its views must say because of it.
 *
 * @param letters how many dead letters are open, by table
 */
record SourceStatus(
        Source source,
        SourceStates.State stored,
        List<Mirror> tables,
        Map<String, Long> letters,
        ChangeStream.Status stream,
        SourceTables.Status ofTables) {
    /** Returns the state that the source's report shows. */
    SourceReport.State state() {
        if (stored.halt() != null) {
            return SourceReport.State.HALTED;
        }
        return stored.paused()
                ? SourceReport.State.PAUSED
                : ofTables.filling() ? SourceReport.State.SNAPSHOTTING : SourceReport.State.RUNNING;
    }

    /** Returns the source's time up to which its commits are published. DDL that only the catalog shows is known up to the last reading of that. */
    @Nullable
    Instant asOf() {
        Instant published = stored.progress().asOf();
        Instant catalog = ofTables.catalogAsOf();
        return published == null || catalog == null ? published : Collections.min(List.of(published, catalog));
    }

    /** Lists the warnings of the source's own report. */
    List<String> warnings() {
        List<Doubt> doubts = new ArrayList<>(ofTables.doubts());
        if (stored.progress().isCompacted()) {
            doubts.add(DoubtCode.SOURCE_COMPACTED.of(source.name()));
        }
        return Stream.of(
                        doubts.stream().map(Doubt::sentence).toList(),
                        warningsForAllTables(),
                        stream.warnings(),
                        caveats(),
                        ofTables.setup())
                .flatMap(List::stream)
                .toList();
    }

    /** Lists the warnings that follow from the source's format, and call for no action. */
    List<String> caveats() {
        return source.changeOrigin().hasCommitPositions() || source.options().format() == WireFormat.FRESHET_JSON
                ? List.of()
                : List.of(
                        DoubtCode.SOURCE_MARKS_NO_TRANSACTIONS.of(source.name()).sentence());
    }

    /** Lists what the views of a mirror warn of besides its doubts: a stopped source, and skipped records. */
    List<String> warningsForViews(Mirror mirror) {
        List<String> warnings = new ArrayList<>(warningsForAllTables());
        if (!stored.reads()) {
            warnings.add("The source %s is %s.".formatted(source.name(), state()));
        }
        deadLetterDoubt(mirror).map(TableDoubt::message).forEach(warnings::add);
        return warnings;
    }

    /** Returns the doubt that a mirror has for the open dead letters that may be of its table, if there are any. */
    Stream<TableDoubt> deadLetterDoubt(Mirror mirror) {
        long skipped = Stream.concat(
                        Stream.of("", mirror.name().toString()),
                        mirror.partitions().stream().map(partition -> String.valueOf(partition.leaf())))
                .distinct()
                .mapToLong(name -> letters.getOrDefault(name, 0L))
                .sum();
        return skipped == 0
                ? Stream.of()
                : Stream.of(new TableDoubt(mirror.name(), null, DoubtCode.DEAD_LETTERS.of(skipped)));
    }

    /** Lists the warnings that concern every table of the source, such as that it is detached. */
    private List<String> warningsForAllTables() {
        List<String> warnings = new ArrayList<>();
        if (stored.detached()) {
            warnings.add("The source " + source.name()
                    + " is detached. Take it out of the configuration, or resume it to read it anew.");
        }
        warnings.addAll(stream.ofViews());
        return warnings;
    }
}
