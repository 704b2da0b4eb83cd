package dev.freshet.view;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.QuerySettings;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Name;

/**
 * What a user says of a view. An option that is left out takes its default here, and a wrong one is refused here.
 *
 * @param timeZone empty until the view is defined, if the user has left it to the source. So is {@code searchPath}.
 * @param table null for the default, which is the view's name in the schema {@code views}
 */
public record ViewOptions(
        @JsonProperty("query") String query,
        @JsonProperty("method") Method method,
        @JsonProperty("fallback") boolean fallback,
        @JsonProperty("trigger") Trigger trigger,
        @JsonProperty("schedule") @Nullable String schedule,
        @JsonProperty("build") Build build,
        @JsonProperty("partitionBy") @Nullable String partitionBy,
        @JsonProperty("onBarrier") OnBarrier onBarrier,
        @JsonProperty("excludedTables") List<String> excludedTables,
        @JsonProperty("partitionWindow") @Nullable Integer partitionWindow,
        @JsonProperty("timeZone") String timeZone,
        @JsonProperty("searchPath") String searchPath,
        @JsonProperty("allowInexact") boolean allowInexact,
        @JsonProperty("indexes") @Nullable String indexes,
        @JsonProperty("auditSchedule") @Nullable String auditSchedule,
        @JsonProperty("retain") @Nullable String retain,

        @JsonProperty("key") List<String> key,

        @JsonProperty("topic") @Nullable String topic,
        @JsonProperty("notify") boolean notifies,
        @JsonProperty("table") @Nullable String table) {
    public enum Method {
        AUTO,
        INCREMENTAL,
        PARTITIONS,
        COMPLETE
    }

    public enum Trigger {
        ON_COMMIT,
        SCHEDULE,
        MANUAL
    }

    public enum Build {
        IMMEDIATE,
        DEFERRED
    }

    public enum OnBarrier {
        REFUSE,
        REBUILD
    }

    /** The options as a request or the configuration gives them. */
    public record Given(
            @Nullable String query,
            @Nullable Method method,
            @Nullable Boolean fallback,
            @Nullable Trigger trigger,
            @Nullable String schedule,
            @Nullable Build build,
            @Nullable String partitionBy,
            @Nullable OnBarrier onBarrier,
            @Nullable List<String> excludedTables,
            @Nullable Integer partitionWindow,
            @Nullable String timeZone,
            @Nullable String searchPath,
            @Nullable Boolean allowInexact,
            @Nullable String indexes,
            @Nullable String auditSchedule,
            @Nullable String retain,
            @Nullable Boolean discardRetained,
            @Nullable List<String> key,
            @Nullable String topic,
            @Name("notify") @Nullable Boolean notifies,
            @Nullable String table) {

        public static final Given NOTHING = new Given(
                null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null,
                null, null, null, null);

        /** For a materialized view that is adopted. The indexes come before any that are given here. */
        public Given of(String itsQuery, TableName itsTable, @Nullable String itsIndexes) {
            if (query != null || table != null) {
                throw invalid(
                        "An adopted view has the query and the table of its materialized view, so leave those two options out");
            }
            return new Given(
                    itsQuery,
                    method,
                    fallback,
                    trigger,
                    schedule,
                    build,
                    partitionBy,
                    onBarrier,
                    excludedTables,
                    partitionWindow,
                    timeZone,
                    searchPath,
                    allowInexact,
                    itsIndexes == null ? indexes : itsIndexes + (indexes == null ? "" : "; " + indexes),
                    auditSchedule,
                    retain,
                    discardRetained,
                    key,
                    topic,
                    notifies,
                    itsTable.asOption());
        }

        public ViewOptions checked() {
            if (query == null || query.isBlank()) {
                throw invalid("A view needs a query");
            }
            Trigger chosen = requireNonNullElse(trigger, schedule == null ? Trigger.ON_COMMIT : Trigger.SCHEDULE);
            if ((chosen == Trigger.SCHEDULE) != (schedule != null)) {
                throw invalid("The trigger SCHEDULE and the option schedule go together");
            }
            Stream.of(schedule, auditSchedule).filter(Objects::nonNull).forEach(Schedule::parse);
            if (partitionWindow != null && (partitionWindow < 1 || partitionBy == null)) {
                throw invalid("partitionWindow must be at least 1, and needs partitionBy");
            }
            String retained = retain == null ? null : retain.strip().toLowerCase(Locale.ROOT);
            if (retained != null && (!retained.matches("all|[1-9]\\d{0,8}") || partitionBy == null)) {
                throw invalid("retain must be all, or a number of partitions from 1, and needs partitionBy");
            }
            List<String> columns = requireNonNullElse(key, List.<String>of()).stream()
                    .map(column -> Sql.unquoted(column.strip()))
                    .toList();
            if (topic != null
                    && (columns.isEmpty() || !topic.matches("(?!\\.\\.?$|.*\\.transaction$)[\\w.-]{1,237}"))) {
                throw invalid(
                        "topic needs key. Its name has up to 237 letters, digits, dots, hyphens and underscores, and does not end in .transaction");
            }
            String zone = requireNonNullElse(timeZone, "").strip();
            // PostgreSQL reads an offset such as +02:00 with the opposite sign.
            if (!zone.isEmpty() && !ZoneId.getAvailableZoneIds().contains(zone)) {
                throw invalid("The timeZone '" + zone + "' is not a zone's name, such as UTC or Europe/Paris");
            }
            TableName stored = table == null ? null : TableName.ofOption(table.strip());
            if (stored != null
                    && stored.isInReservedSchema()
                    && !stored.schema().equals(TableName.VIEWS)) {
                throw invalid("The option table names the schema " + stored.schema()
                        + ", which is the service's or PostgreSQL's own");
            }
            return new ViewOptions(
                    query,
                    requireNonNullElse(method, Method.AUTO),
                    Boolean.TRUE.equals(fallback),
                    chosen,
                    schedule,
                    requireNonNullElse(build, Build.IMMEDIATE),
                    partitionBy,
                    requireNonNullElse(onBarrier, OnBarrier.REFUSE),
                    requireNonNullElse(excludedTables, List.of()),
                    partitionWindow,
                    zone,
                    requireNonNullElse(searchPath, "").strip(),
                    Boolean.TRUE.equals(allowInexact),
                    indexes,
                    auditSchedule,
                    retained,
                    columns,
                    topic,
                    Boolean.TRUE.equals(notifies),
                    stored == null ? null : stored.asOption());
        }
    }

    public TableName tableOf(String view) {
        return table == null ? new TableName(TableName.VIEWS, view) : TableName.ofOption(table);
    }

    public ViewOptions storedIn(@Nullable TableName stored) {
        return with(timeZone, searchPath, stored == null ? null : stored.asOption());
    }

    /** With these settings wherever the user has given none. */
    public ViewOptions over(QuerySettings defaults) {
        return with(
                timeZone.isEmpty() ? defaults.timeZone() : timeZone,
                searchPath.isEmpty() ? defaults.searchPath() : searchPath,
                table);
    }

    private ViewOptions with(String zone, String path, @Nullable String stored) {
        return new ViewOptions(
                query,
                method,
                fallback,
                trigger,
                schedule,
                build,
                partitionBy,
                onBarrier,
                excludedTables,
                partitionWindow,
                zone,
                path,
                allowInexact,
                indexes,
                auditSchedule,
                retain,
                key,
                topic,
                notifies,
                stored);
    }

    /** How many dropped partitions keep their rows. */
    public int mostRetained() {
        return retain == null ? 0 : retain.equals("all") ? Integer.MAX_VALUE : Integer.parseInt(retain);
    }

    public static FreshetException invalid(String cause) {
        return ErrorCode.INVALID_REQUEST.error(cause + ".");
    }
}
