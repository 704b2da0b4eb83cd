package dev.freshet.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.TableName;
import org.jspecify.annotations.Nullable;

/**
 * A plain view that a query was resolved through, or code that it has from a source, as that was at the time.
 *
 * @param sourceId null for a plain view of the views' own database
 * @param name as it is called where it is defined. All functions and operators of one name count as one.
 */
public record OutsideDefinition(
        @JsonProperty("sourceId") @Nullable Integer sourceId,
        @JsonProperty("name") TableName name,
        @JsonProperty("digest") String digest) {}
