package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a PostgreSQL source's catalog says of a table, besides its columns, its key and its partitions.
 *
 * @param oid 0 where only the source script has described the table
 * @param members the table itself, and its partitions and heirs at any depth
 * @param wholeOldRows whether every member's updates and deletes carry the whole old row
 * @param scripted whether the source script announces its DDL, in order with the rows
 * @param filter the publication's and the shard's condition on its rows, in the source's SQL
 * @param unmirrored its columns that the mirror leaves out
 * @param onDemand whether the mirror has only the columns that views use, and goes with the last of them
 * @param doubts what is wrong with how it is published, and how its database differs from that of the views
 * @param keepsTypes whether the mirror still has the types that the stream gave it before there was a connection
 * @param writes the source's count of rows written, until the stream has brought one; then null
 * @param version changes with any DDL that concerns the table, even if that is undone
 * @param stamps by a part of its definition, the transaction that last wrote that part. A part that is the same under another
 *     stamp was changed and changed back.
 * @param settings those of a new session in its database; null where only the source script has described the table
 */
public record TableOrigin(
        @JsonProperty("oid") long oid,
        @JsonProperty("members") List<Member> members,
        @JsonProperty("wholeOldRows") boolean wholeOldRows,
        @JsonProperty("scripted") boolean scripted,
        @JsonProperty("filter") @Nullable String filter,
        @JsonProperty("unmirrored") List<String> unmirrored,
        @JsonProperty("onDemand") boolean onDemand,
        @JsonProperty("doubts") List<Doubt> doubts,
        @JsonProperty("keepsTypes") boolean keepsTypes,
        @JsonProperty("writes") @Nullable Long writes,
        @JsonProperty("version") long version,
        @JsonProperty("stamps") Map<String, Long> stamps,
        @JsonProperty("settings") @Nullable QuerySettings settings) {
    public static final TableOrigin ANNOUNCED = new TableOrigin(
            0, List.of(), false, false, null, List.of(), false, List.of(), false, null, 0, Map.of(), null);

    /** A table of the source that holds some of the rows.
     *
     * @param name under which its rows may come
     * @param file changes when it is truncated or rewritten
     * @param attachment changes when it is detached and attached again
     * @param heir whether it inherits from the table, and is no partition
     * @param publication changes when it leaves the publication and comes back
     * @param publishedAlone whether its changes would still come if it were detached
     * @param trigger changes when the script's trigger on truncates is switched off or on; 0 while it has none that fires
     */
    public record Member(
            @JsonProperty("oid") long oid,
            @JsonProperty("name") TableName name,
            @JsonProperty("file") long file,
            @JsonProperty("attachment") long attachment,
            @JsonProperty("heir") boolean heir,
            @JsonProperty("publication") long publication,
            @JsonProperty("publishedAlone") boolean publishedAlone,
            @JsonProperty("trigger") long trigger) {
        public boolean isSameAs(Member other) {
            return oid == other.oid && attachment == other.attachment;
        }
    }

    public boolean hasHeirs() {
        return members.stream().anyMatch(Member::heir);
    }

    public TableOrigin without(@Nullable TableName member) {
        return new TableOrigin(
                oid,
                members.stream().filter(each -> !each.name().equals(member)).toList(),
                wholeOldRows,
                scripted,
                filter,
                unmirrored,
                onDemand,
                doubts,
                keepsTypes,
                writes,
                version,
                stamps,
                settings);
    }

    public TableOrigin with(boolean typesKept, @Nullable Long written) {
        return new TableOrigin(
                oid,
                members,
                wholeOldRows,
                scripted,
                filter,
                unmirrored,
                onDemand,
                doubts,
                typesKept,
                written,
                version,
                stamps,
                settings);
    }

    /** Whether both describe the same rows, however often the catalog was written between them. */
    public boolean isSameTable(TableOrigin other) {
        return oid == other.oid
                && members.equals(other.members)
                && wholeOldRows == other.wholeOldRows
                && scripted == other.scripted
                && Objects.equals(filter, other.filter)
                && unmirrored.equals(other.unmirrored)
                && onDemand == other.onDemand
                && doubts.equals(other.doubts);
    }
}
