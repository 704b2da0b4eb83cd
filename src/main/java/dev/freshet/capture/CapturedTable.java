package dev.freshet.capture;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partitioning;
import dev.freshet.event.TableDoubt;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A table of the application as PostgreSQL's catalog has it at one moment. The function {@code freshet.describe_table} reads it.
 *
 * @param inTree whether it has, or lately had, a parent, partitions or heirs
 * @param strategy of its partitions: r, l or h
 * @param rowSecurity whether that applies to the service's role
 * @param key the numbers of its primary key's columns
 * @param members itself, and its partitions and heirs at any depth
 * @param log null if the table that should hold its changes is missing
 */
public record CapturedTable(
        @JsonProperty("oid") long oid,
        @JsonProperty("inTree") boolean inTree,
        @JsonProperty("strategy") @Nullable String strategy,
        @JsonProperty("partitionBy") @Nullable PartitionKey partitionBy,
        @JsonProperty("rowSecurity") boolean rowSecurity,
        @JsonProperty("key") List<Integer> key,
        @JsonProperty("columns") List<Column> columns,
        @JsonProperty("members") List<Member> members,
        @JsonProperty("log") @Nullable Log log) {
    public record PartitionKey(
            @JsonProperty("column") String column,
            @JsonProperty("type") String type,
            @JsonProperty("deterministic") boolean deterministic) {}

    /**
     * One column of the table.
     *
     * @param stamp changes with any DDL on it
     * @param definition a digest of all that DDL can say of it
     * @param type the type, its modifier and the collation
     * @param typeNames of the types that its values are made of
     * @param typeParts a stamp for each enum label and each composite type among those
     */
    public record Column(
            @JsonProperty("number") int number,
            @JsonProperty("name") String name,
            @JsonProperty("stamp") String stamp,
            @JsonProperty("definition") String definition,
            @JsonProperty("type") String type,
            @JsonProperty("typeNames") String typeNames,
            @JsonProperty("money") boolean money,
            @JsonProperty("typeParts") List<String> typeParts,
            @JsonProperty("obstacle") @Nullable ColumnObstacle obstacle) {
        public enum ColumnObstacle {
            VIRTUAL("it is a virtual generated column, which triggers do not see. Write its expression into the query"),
            NAMES_OBJECTS("its values name objects of the catalog, and so change when one is renamed"),
            CHECKED_INSIDE(
                    "its type holds a domain with a check, which reading a logged value would run as the service");

            private final String cause;

            ColumnObstacle(String cause) {
                this.cause = cause;
            }
        }

        /** Whether a value's text, as it was logged for the earlier column, still stands for the same value. A new enum label does no harm. */
        boolean readsLike(Column earlier) {
            return number == earlier.number && type.equals(earlier.type) && typeParts.containsAll(earlier.typeParts);
        }
    }

    /**
     * The table itself, or one of its partitions or heirs.
     *
     * @param top the table's own partition or heir that it is or lies in; 0 for the table itself
     * @param attachment changes when it, or a table between it and the root, is attached anew
     * @param file 0 for a partitioned table, which stores no rows
     * @param notNull its columns that cannot be NULL. An heir may have fewer than its parent.
     * @param expressions changes with the expression of any of its generated columns
     * @param indexes changes when a valid index comes or goes
     * @param triggers ours, by name. Each stamp begins with the letter for when the trigger fires and its function's name, and changes with any DDL on either.
     */
    public record Member(
            @JsonProperty("oid") long oid,
            @JsonProperty("name") TableName name,
            @JsonProperty("top") long top,
            @JsonProperty("attachment") String attachment,
            @JsonProperty("file") long file,
            @JsonProperty("obstacle") @Nullable MemberObstacle obstacle,
            @JsonProperty("notNull") List<String> notNull,
            @JsonProperty("expressions") long expressions,
            @JsonProperty("indexes") long indexes,
            @JsonProperty("triggers") Map<String, String> triggers) {
        public enum MemberObstacle {
            FOREIGN(DoubtCode.FOREIGN_MEMBER),
            NOT_OWNED(DoubtCode.TABLE_NOT_OWNED),
            UNLOGGED(DoubtCode.TABLE_UNLOGGED),
            OTHER_STORAGE(DoubtCode.OTHER_STORAGE);

            private final DoubtCode code;

            MemberObstacle(DoubtCode code) {
                this.code = code;
            }
        }

        boolean stores() {
            return file != 0;
        }

        /** Equal for as long as it has stayed attached. */
        String tenure() {
            return oid + attachment;
        }
    }

    /** The oids of a {@link CaptureLog}'s relations. */
    public record Log(
            @JsonProperty("oid") long oid,
            @JsonProperty("toast") long toast,
            @JsonProperty("flag") long flag,
            @JsonProperty("overflowed") boolean overflowed) {}

    Member root() {
        return members.stream()
                .filter(member -> member.oid() == oid)
                .findFirst()
                .orElseThrow();
    }

    Optional<Column> column(String name) {
        return columns.stream().filter(column -> column.name().equals(name)).findFirst();
    }

    /** Whether other tables inherit from it. Partitions do not count. */
    boolean hasHeirs() {
        return strategy == null && members.size() > 1;
    }

    /** Whether a query of it reads other tables too. */
    public boolean hasOtherMembers() {
        return strategy != null || hasHeirs();
    }

    /** The columns that tell its rows apart, if it has such and they can be logged. A primary key does not cover the rows of heirs. */
    public List<String> keyNames() {
        List<Column> found = key.stream()
                .flatMap(number -> columns.stream().filter(column -> column.number() == number))
                .toList();
        return hasHeirs() || found.stream().anyMatch(column -> column.obstacle() != null)
                ? List.of()
                : found.stream().map(Column::name).toList();
    }

    /** What must be logged for views that use some of its columns. */
    List<Column> needed(Predicate<String> used) {
        List<String> keyNames = keyNames();
        return columns.stream()
                .filter(column ->
                        column.obstacle() == null && (used.test(column.name()) || keyNames.contains(column.name())))
                .toList();
    }

    public Partitioning partitioning() {
        return strategy == null || partitionBy == null
                ? Partitioning.OPAQUE
                : Partitioning.ofPostgres(
                        strategy, partitionBy.column(), partitionBy.type(), partitionBy.deterministic());
    }

    /** Why the table, or one of its columns, cannot be logged. */
    public List<TableDoubt> doubts() {
        TableName name = root().name();
        List<TableDoubt> doubts = new ArrayList<>();
        members.stream()
                .filter(member -> member.obstacle() != null)
                .limit(1)
                .forEach(member -> doubts.add(new TableDoubt(
                        name,
                        null,
                        requireNonNull(member.obstacle())
                                .code
                                .of(member.name(), member.name().sql()))));
        if (rowSecurity) {
            doubts.add(new TableDoubt(name, null, DoubtCode.ROW_SECURITY.of(name.sql())));
        }
        for (Column column : columns) {
            if (column.obstacle() != null) {
                doubts.add(
                        new TableDoubt(name, column.name(), DoubtCode.COLUMN_NOT_LOGGABLE.of(column.obstacle().cause)));
            }
        }
        return doubts;
    }

    /** The first doubt that concerns the whole table. */
    Optional<TableDoubt> obstacle() {
        return doubts().stream().filter(doubt -> doubt.column() == null).findFirst();
    }

    /** Changes whenever a plan that reads the table could. */
    String shape() {
        return "%d %s %s %s %s"
                .formatted(
                        oid,
                        keyNames(),
                        partitioning(),
                        Sql.list(columns, column -> column.name() + " " + column.type() + column.typeNames()),
                        Sql.list(members, member -> member.indexes() + " " + member.notNull()));
    }

    /** Whether a query of the table reads the same tables as it did, and these columns' values mean the same. */
    boolean readsLike(CapturedTable earlier, Predicate<String> used) {
        return tenures().equals(earlier.tenures())
                && earlier.needed(used).stream()
                        .allMatch(old -> column(old.name())
                                .filter(column -> column.readsLike(old))
                                .isPresent());
    }

    Set<String> tenures() {
        return members.stream().map(Member::tenure).collect(Collectors.toSet());
    }

    /** As an SQL constant. */
    String memberOids() {
        return "'{" + Sql.list(members, member -> String.valueOf(member.oid())) + "}'::oid[]";
    }
}
