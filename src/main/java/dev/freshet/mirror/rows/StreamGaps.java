package dev.freshet.mirror.rows;

import dev.freshet.event.DoubtCode;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.Mirror;
import java.util.List;

/** Hears where the stream has failed to bring a mirror what the source has. With a connection the rows are then fetched; without, the mirror is doubted. */
public interface StreamGaps {
    /** For rows that nothing could complete. */
    StreamGaps REFUSED = new StreamGaps() {
        @Override
        public void lacksValues(Mirror mirror, List<String> key, List<String> columns) {
            throw ValueRules.refusal("The stream does not carry " + String.join(", ", columns) + ".");
        }

        @Override
        public void lacksRow(Mirror mirror, List<String> key) {
            throw ValueRules.refusal("A change is of a row that has not come.");
        }

        @Override
        public void tableDisagrees(Mirror mirror, DoubtCode cause) {
            lacksRow(mirror, List.of());
        }
    };

    /** Reports that the row with this key may be wrong in these columns. */
    void lacksValues(Mirror mirror, List<String> key, List<String> columns);

    /** Reports that an update left columns out, and that there is no row to take them from. Unless this throws, the update is passed over. */
    void lacksRow(Mirror mirror, List<String> key);

    /** Reports that a change did not fit the mirror's rows, so that any of them may be wrong. */
    void tableDisagrees(Mirror mirror, DoubtCode cause);
}
