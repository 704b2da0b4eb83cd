package dev.freshet.event;

import dev.freshet.postgres.sql.TableName;
import org.jspecify.annotations.Nullable;

/** A doubt, with the table and perhaps the column that it is about. */
public record TableDoubt(TableName table, @Nullable String column, Doubt doubt) {
    public DoubtCode code() {
        return doubt.code();
    }

    /** As the table's own report says it. */
    public String sentence() {
        return column == null ? doubt.sentence() : "The column " + column + " " + doubt.sentence() + ".";
    }

    /** As a view says it. */
    public String message() {
        return code().isOfSource() ? sentence() : table + ": " + sentence();
    }
}
