package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.ColumnType;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TypeNames;
import dev.freshet.postgres.TypedColumn;
import org.jspecify.annotations.Nullable;

/**
 * A column of a mirror.
 *
 * @param type checked, and spelt as PostgreSQL does
 * @param defaultValue in PostgreSQL's input syntax
 * @param sourceType MySQL's own type where DDL gave it, for what only it says, such as an enum's labels
 */
public record ColumnDefinition(
        @JsonProperty("name") String name,
        @JsonProperty("type") String type,
        @JsonProperty("defaultValue") @Nullable String defaultValue,
        @JsonProperty("sourceType") @Nullable String sourceType) {
    public ColumnDefinition {
        name = Sql.fit(name);
        type = TypeNames.canonical(type);
    }

    public ColumnDefinition(String name, String type) {
        this(name, type, null, null);
    }

    public ColumnDefinition named(String newName) {
        return new ColumnDefinition(newName, type, defaultValue, sourceType);
    }

    public TypedColumn typed() {
        return new TypedColumn(name, ColumnType.of(type));
    }
}
