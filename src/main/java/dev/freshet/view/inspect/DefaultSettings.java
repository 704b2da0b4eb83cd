package dev.freshet.view.inspect;

import dev.freshet.ErrorCode;
import dev.freshet.event.Dependence;
import dev.freshet.event.QuerySettings;
import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.NewSession;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.Revision;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * A new view's query means what it would in a new session of the database where its tables live. Which database that is shows only once
 * its names are resolved, and that takes the database's search path. So each source's is tried, then the path for mirrors whose source has
 * no connection, and last that of the views' own database.
 */
@Component
@RequiredArgsConstructor
final class DefaultSettings {
    /** A time with a zone, in a parsed query. */
    private static final Pattern ZONED = Pattern.compile("type (1184|1266) ");

    /**
     * What a query comes to under one database's settings.
     *
     * @param sources the settings of the sources whose tables it then reads
     * @param inPlace whether it then reads a table in place, itself or through views
     */
    private record Reading(
            QuerySettings tried, List<TableName> tables, List<QuerySettings> sources, boolean inPlace, boolean zoned) {}

    private final QueryProbe probe;
    private final QueryInspector inspector;
    private final Mirrors mirrors;
    private final Views views;
    private final LocalDefaults local;
    private final QueryResolver resolver;
    private final QueryUses uses;

    /** {@code query} is that of the options, or what it has been resolved to. */
    QuerySettings of(ViewOptions options, String query) {
        List<Mirror> known = mirrors.all();
        List<QueryFault> faults = new ArrayList<>();
        List<Reading> readings = sources(known.stream())
                .flatMap(settings -> read(options, query, settings, known, faults).stream())
                .filter(reading -> reading.sources().contains(reading.tried()))
                .toList();
        if (readings.stream().map(Reading::tables).distinct().count() > 1) {
            throw ViewOptions.invalid(
                    "The query's names stand for other tables in one source than in another. Qualify them, or give the view a searchPath");
        }
        Reading chosen = readings.stream()
                .findFirst()
                .or(() ->
                        read(options, query, QuerySettings.PLAIN, known, faults).filter(reading -> !reading.inPlace()))
                .or(() -> read(options, query, local.settings(), known, faults).filter(Reading::inPlace))
                .orElseThrow(() -> mostTelling(faults));
        QuerySettings source = chosen.sources().isEmpty() || chosen.inPlace() || !readings.isEmpty()
                ? chosen.tried()
                : chosen.sources().get(0);
        QuerySettings settings =
                new QuerySettings(zone(options, chosen), chosen.tried().searchPath(), source.others());
        if (chosen.inPlace() && !options.allowInexact()) {
            refuseDatesInAnotherStyle(options.over(settings), query, settings.others());
        }
        return settings;
    }

    /** Under a path that finds the tables, a fault is more telling than that they do not exist. */
    private static RuntimeException mostTelling(List<QueryFault> faults) {
        return faults.isEmpty()
                ? ViewOptions.invalid(
                        "The query's names stand for a table of this database under one search path, and for a mirror under another. Qualify them, or give the view a searchPath")
                : faults.stream()
                        .filter(fault -> fault.code() != ErrorCode.UNKNOWN_TABLE)
                        .findFirst()
                        .orElse(faults.get(faults.size() - 1));
    }

    private void refuseDatesInAnotherStyle(ViewOptions options, String query, Map<String, String> others) {
        NewSession session = local.session();
        QuerySettings settings = new QuerySettings(options.timeZone(), options.searchPath(), others);
        if (!session.printsIsoDates()
                && inspector
                        .inspect(
                                resolver.resolveThroughMaterializedViews(query, settings)
                                        .text(),
                                settings)
                        .dependences()
                        .contains(Dependence.DATE_STYLE)) {
            throw ErrorCode.INEXACT.error(
                    "The query turns a date into text, which a session of this database prints in the style %s and the service in ISO. Use to_char. The option allowInexact keeps the view all the same."
                            .formatted(session.dateStyle()));
        }
    }

    private static Stream<QuerySettings> sources(Stream<Mirror> mirrors) {
        return mirrors.flatMap(mirror -> Optional.ofNullable(mirror.origin()).map(TableOrigin::settings).stream())
                .distinct();
    }

    private String zone(ViewOptions options, Reading reading) {
        List<String> zones = Stream.concat(
                        reading.sources().stream(), reading.inPlace() ? Stream.of(local.settings()) : Stream.empty())
                .map(QuerySettings::timeZone)
                .distinct()
                .toList();
        if (zones.size() == 1 && ZoneId.getAvailableZoneIds().contains(zones.get(0))) {
            return zones.get(0);
        }
        if (!zones.isEmpty() && reading.zoned() && options.timeZone().isEmpty()) {
            throw ViewOptions.invalid("The query's tables are in the time zone " + String.join(" and ", zones)
                    + ". Give the view a timeZone: one zone's name, such as UTC or Europe/Paris");
        }
        return QuerySettings.PLAIN.timeZone();
    }

    private Optional<Reading> read(
            ViewOptions options, String text, QuerySettings tried, List<Mirror> known, List<QueryFault> faults) {
        QuerySettings settings = new QuerySettings(
                QuerySettings.PLAIN.timeZone(), options.over(tried).searchPath(), tried.others());
        try {
            String expanded = resolver.expand(
                            probe.with(QueryText.of(text), "1", settings, probe::definition), settings)
                    .text();
            return Optional.of(probe.with(expanded, settings, () -> {
                QueryUses.Uses used = uses.ofProbed(settings);
                List<TableName> tables = used.tables().sorted().toList();
                List<TableName> read =
                        tables.stream().flatMap(this::storedTables).distinct().toList();
                List<Mirror> mirrored = known.stream()
                        .filter(mirror -> read.contains(mirror.name()))
                        .toList();
                // A function that reads tables of its own choice reads those of this database.
                boolean inPlace = mirrored.size() < read.size() || (read.isEmpty() && used.impurity() != null);
                return new Reading(
                        tried,
                        tables,
                        sources(mirrored.stream()).toList(),
                        inPlace,
                        ZONED.matcher(probe.tree()).find());
            }));
        } catch (QueryFault fault) {
            faults.add(fault);
            return Optional.empty();
        }
    }

    /** A view stands for the mirrors and the tables in place that it reads at any depth. */
    private Stream<TableName> storedTables(TableName table) {
        return views.storedIn(table)
                .map(view -> Stream.concat(Stream.of(view), views.upstreamOf(view.revision()).stream())
                        .flatMap(each -> each.revision().inputs().stream())
                        .filter(input -> input.view() == null)
                        .map(Revision.Input::table))
                .orElse(Stream.of(table));
    }
}
