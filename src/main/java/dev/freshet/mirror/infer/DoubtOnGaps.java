package dev.freshet.mirror.infer;

import dev.freshet.event.DoubtCode;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.rows.StreamGaps;
import java.util.List;
import lombok.RequiredArgsConstructor;

/** For a source with no connection, which can only say what is missing. */
@RequiredArgsConstructor
public final class DoubtOnGaps implements StreamGaps {
    private final CachedMirrors mirrors;

    @Override
    public void lacksValues(Mirror mirror, List<String> key, List<String> columns) {
        columns.forEach(column -> mirrors.addDoubt(mirror, column, DoubtCode.NULL_MAY_HIDE.of()));
    }

    @Override
    public void lacksRow(Mirror mirror, List<String> key) {
        throw ValueRules.refusal("An update of " + mirror.name() + " leaves columns out, and the mirror has no row to "
                + "take them from. Load the table, or have the producer send whole rows (REPLICA IDENTITY FULL).");
    }

    @Override
    public void tableDisagrees(Mirror mirror, DoubtCode cause) {
        mirrors.addDoubt(mirror, cause.of());
    }
}
