package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of a MySQL table's foreign keys. InnoDB carries out its actions below the binlog, so the rows that they change have no events.
 *
 * @param name null where the server chooses it
 */
public record ForeignKey(
        @JsonProperty("name") @Nullable String name,
        @JsonProperty("columns") List<String> columns,
        @JsonProperty("parent") TableName parent,
        @JsonProperty("parentColumns") List<String> parentColumns,
        @JsonProperty("onDelete") Action onDelete,
        @JsonProperty("onUpdate") Action onUpdate) {
    public enum Action {
        NONE,
        CASCADE,
        SET_NULL
    }

    public boolean acts() {
        return onDelete != Action.NONE || onUpdate != Action.NONE;
    }

    public ForeignKey referringTo(TableName table) {
        return new ForeignKey(name, columns, table, parentColumns, onDelete, onUpdate);
    }
}
