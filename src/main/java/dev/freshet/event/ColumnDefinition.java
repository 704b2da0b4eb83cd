package dev.freshet.event;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypeNames;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A column of a mirror.
 *
 * @param type a built-in one, checked, and spelt as PostgreSQL does. The stream's values are read as of this type.
 * @param defaultValue in PostgreSQL's input syntax
 * @param sourceType MySQL's own type where DDL gave it, for what only it says, such as an enum's labels
 * @param mismatch why its type here does not do what the source's does
 * @param doubt why its values may be wrong until the table is loaded
 */
public record ColumnDefinition(
        @JsonProperty("name") String name,
        @JsonProperty("type") String type,
        @JsonProperty("defaultValue") @Nullable String defaultValue,
        @JsonProperty("sourceType") @Nullable String sourceType,

        @JsonProperty("origin") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
        ColumnOrigin origin,

        @JsonProperty("mismatch") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
        Doubt mismatch,

        @JsonProperty("doubt") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
        Doubt doubt) {
    public static final Doubt IGNORES_CASE = DoubtCode.IGNORES_CASE.of();

    public ColumnDefinition {
        name = Sql.fit(name);
        type = TypeNames.canonical(type);
    }

    public ColumnDefinition(String name, String type) {
        this(name, type, null, null);
    }

    public ColumnDefinition(String name, String type, @Nullable String defaultValue, @Nullable String sourceType) {
        this(name, type, defaultValue, sourceType, null, null, null);
    }

    public ColumnDefinition named(String newName) {
        return new ColumnDefinition(newName, type, defaultValue, sourceType, origin, mismatch, doubt);
    }

    public ColumnDefinition doubted(@Nullable Doubt cause) {
        return new ColumnDefinition(name, type, defaultValue, sourceType, origin, mismatch, cause);
    }

    public ColumnDefinition mismatched(@Nullable Doubt cause) {
        return new ColumnDefinition(name, type, defaultValue, sourceType, origin, cause, doubt);
    }

    /** Why a view that uses it may differ from the source. */
    public Stream<Doubt> doubts() {
        return Stream.concat(Stream.ofNullable(doubt), Stream.ofNullable(mismatch));
    }

    public ColumnDefinition from(ColumnOrigin described) {
        return new ColumnDefinition(name, type, defaultValue, sourceType, described, mismatch, doubt);
    }

    public @Nullable ColumnType kept() {
        return origin == null ? null : origin.kept();
    }

    public @Nullable String generated() {
        return origin == null ? null : origin.generated();
    }

    public TypedColumn typed() {
        return new TypedColumn(name, requireNonNullElse(kept(), ColumnType.of(type)));
    }
}
