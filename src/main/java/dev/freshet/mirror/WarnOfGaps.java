package dev.freshet.mirror;

import dev.freshet.format.ValueRules;
import java.util.List;

/** For a source with no connection, which can only say what is missing. */
final class WarnOfGaps implements Gaps {
    private final SourceMirrors mirrors;

    WarnOfGaps(SourceMirrors mirrors) {
        this.mirrors = mirrors;
    }

    @Override
    public void inColumns(Mirror mirror, List<String> key, List<String> columns) {
        columns.forEach(
                column -> mirrors.doubt(
                        mirror,
                        column,
                        "became NULL in an update, which is also how Debezium sends a large array that has not changed. Set REPLICA IDENTITY FULL, or give the source a database connection"));
    }

    @Override
    public void lacksRow(Mirror mirror, List<String> key) {
        throw ValueRules.refusal("An update of " + mirror.name() + " leaves columns out, and the mirror has no row to "
                + "take them from. Load the table, or have the producer send whole rows (REPLICA IDENTITY FULL).");
    }

    @Override
    public void inTable(Mirror mirror, String cause) {
        mirrors.warn(mirror, worded(cause));
    }

    static String worded(String cause) {
        return cause + ", so the table may be incomplete. Load it again.";
    }
}
