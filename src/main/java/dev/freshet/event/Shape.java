package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a record says of its table. Many records share one.
 *
 * @param key null where the record does not say; empty where it says that there is none
 * @param oid of the table, in a replication slot's rows. Their key is the replica identity, and null where that is the whole row.
 */
public record Shape(
        @JsonProperty("table") TableName table,
        @JsonProperty("fields") List<Field> fields,
        @JsonProperty("key") @Nullable List<String> key,

        @JsonProperty("oid") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
        Long oid) {
    /**
     * A column of the record.
     *
     * @param encoding how its values are written, in the format's own terms; empty where the record does not say
     * @param type the PostgreSQL type that holds them, where the record says enough
     * @param filledWithNull whether rows that are older than the column are known to hold NULL in it
     * @param sentForNull what the producer sends in place of NULL: the text of the column's default, or {@link #ANY_DEFAULT}
     */
    public record Field(
            @JsonProperty("name") String name,
            @JsonProperty("encoding") String encoding,
            @JsonProperty("type") @Nullable String type,
            @JsonProperty("filledWithNull") boolean filledWithNull,

            @JsonProperty("sentForNull") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String sentForNull) {
        /** The record does not say whether the column has a default, nor what that is. */
        public static final String ANY_DEFAULT = "freshet$default";

        public Field {
            name = Sql.fit(name);
        }

        public Field(String name, String encoding, @Nullable String type, boolean filledWithNull) {
            this(name, encoding, type, filledWithNull, null);
        }

        public Field as(String otherEncoding, @Nullable String otherType) {
            return new Field(name, otherEncoding, otherType, filledWithNull, sentForNull);
        }

        public Field sendingForNull(@Nullable String text) {
            return new Field(name, encoding, type, filledWithNull, text);
        }

        public static Field untyped(String name) {
            return new Field(name, "", null, false);
        }
    }

    public Shape {
        key = key == null ? null : key.stream().map(Sql::fit).toList();
    }

    public Shape(TableName table, List<Field> fields, @Nullable List<String> key) {
        this(table, fields, key, null);
    }

    /** Whether a table can be made from this alone. */
    public boolean describesTable() {
        return key != null && !fields.isEmpty() && fields.stream().allMatch(field -> field.type() != null);
    }
}
