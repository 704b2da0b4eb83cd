package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.ColumnType;
import org.jspecify.annotations.Nullable;

/**
 * What a PostgreSQL source's catalog says of a column.
 *
 * @param number stays the same when the column is renamed
 * @param declared its type and collation, as the source prints them
 * @param carried the type whose values the stream has to carry: a built-in or an extension's by its name, or "enum" or "other"
 * @param kept the mirror's type, where that is no built-in one with the default collation
 * @param generated the expression by which the mirror computes it
 * @param nullableWithDefault whether it may be NULL and has a default, which a converter may send in place of that
 */
public record ColumnOrigin(
        @JsonProperty("number") int number,
        @JsonProperty("declared") String declared,
        @JsonProperty("carried") String carried,
        @JsonProperty("kept") @Nullable ColumnType kept,
        @JsonProperty("generated") @Nullable String generated,
        @JsonProperty("nullableWithDefault") boolean nullableWithDefault) {
    public ColumnOrigin keptAs(@Nullable ColumnType type) {
        return new ColumnOrigin(number, declared, carried, type, generated, nullableWithDefault);
    }

    public ColumnOrigin generatedBy(@Nullable String expression) {
        return new ColumnOrigin(number, declared, carried, kept, expression, nullableWithDefault);
    }
}
