package dev.freshet.mirror;

import dev.freshet.postgres.Database;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * Writes to a mirror by anybody but the service, which a trigger notes. They are in no change log. So a later change of such a row, by
 * the stream or by a repair, would log an old value that the views never had.
 */
@Component
@RequiredArgsConstructor
public final class HandEdits {
    /** A SELECT of the {@code log_id} of each mirror that has been written by hand. */
    public static final String EDITED = "SELECT log_id FROM freshet.mirror_edit";

    private final Database database;
    private final DependentViews views;

    /** Marks the hand edits so far as ones that a load or a verify, which is beginning, will put right. A later one may be to a range that it has passed. */
    public void markCovered(Mirror mirror) {
        database.execute(
                "UPDATE freshet.mirror_edit SET covered = true WHERE log_id = ?",
                mirror.log().id());
    }

    /** Forgets the hand edits of a mirror that has been put right or is vouched for. If there were any, its views are computed anew. */
    public void settle(Mirror mirror, boolean onlyCovered) {
        if (database.execute(
                        "DELETE FROM freshet.mirror_edit WHERE log_id = ? AND (covered OR NOT ?)",
                        mirror.log().id(),
                        onlyCovered)
                > 0) {
            views.tableWasWrong(mirror.name(), "The mirror had been written by hand");
        }
    }
}
