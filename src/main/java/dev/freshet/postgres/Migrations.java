package dev.freshet.postgres;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.Resources;
import dev.freshet.postgres.sql.TableName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.MigrationInfo;
import org.flywaydb.core.api.MigrationState;
import org.springframework.boot.flyway.autoconfigure.FlywayMigrationStrategy;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.stereotype.Component;

/** Migrates the control tables at start-up, unless a later release has been there. */
@Component
public final class Migrations implements FlywayMigrationStrategy {
    /** That of this release's stored data. Each session states it, and the control tables refuse the writes of an older release. */
    public static final int SCHEMA_VERSION = 3;

    /** Those in SQL, in their order. The others only convert rows, so these alone make the control tables of an empty database. */
    public static List<String> scripts() {
        try {
            return Stream.of(new PathMatchingResourcePatternResolver().getResources("classpath*:db/migration/V*.sql"))
                    .map(script -> requireNonNull(script.getFilename()))
                    .sorted(Comparator.comparing(name -> Integer.valueOf(name.substring(1, name.indexOf('_')))))
                    .map(name -> Resources.text("db/migration/" + name))
                    .toList();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** For a command, which migrates nothing. It refuses the control tables of another release. */
    public static boolean isInstalled(Database database) {
        if (!database.hasRelation(new TableName("freshet", "flyway_schema_history"))) {
            return false;
        }
        if (database.number("SELECT count(*) FROM freshet.flyway_schema_history WHERE type = 'SQL' AND success")
                != scripts().size()) {
            throw ErrorCode.CONFLICT.error(
                    "This database has the control tables of another release of Freshet. If that is an earlier one, start this release as a service once, which migrates them.");
        }
        return true;
    }

    @Override
    public void migrate(Flyway flyway) {
        for (MigrationInfo applied : flyway.info().applied()) {
            if (applied.getState() == MigrationState.FUTURE_SUCCESS
                    || applied.getState() == MigrationState.FUTURE_FAILED) {
                throw ErrorCode.CONFLICT.error(
                        "A later release has migrated this database, to version %s. Run that release, or restore a dump from before it."
                                .formatted(applied.getVersion()));
            }
        }
        flyway.migrate();
    }
}
