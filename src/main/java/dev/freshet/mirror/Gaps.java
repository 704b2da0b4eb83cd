package dev.freshet.mirror;

import java.util.List;

/** Hears where the stream has failed to bring a mirror what the source has. With a connection the rows are then fetched; without, views warn. */
public interface Gaps {
    /** The row with this key may be wrong in these columns. */
    void inColumns(Mirror mirror, List<String> key, List<String> columns);

    /** An update left columns out, and there is no row to take them from. Unless this throws, the update is passed over. */
    void lacksRow(Mirror mirror, List<String> key);

    void inTable(Mirror mirror, String cause);
}
