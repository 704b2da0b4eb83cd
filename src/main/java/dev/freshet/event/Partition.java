package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.TableName;
import org.jspecify.annotations.Nullable;

/**
 * A part of a table's rows. Its bounds identify it; its name is a label.
 *
 * @param leaf the table that holds it at a PostgreSQL source, under whose name its rows may arrive
 */
public record Partition(
        @JsonProperty("name") String name,
        @JsonProperty("bounds") Bounds bounds,
        @JsonProperty("leaf") @Nullable TableName leaf) {
    public Partition(String name, Bounds bounds) {
        this(name, bounds, null);
    }

    public Partition with(Bounds newBounds) {
        return new Partition(name, newBounds, leaf);
    }
}
