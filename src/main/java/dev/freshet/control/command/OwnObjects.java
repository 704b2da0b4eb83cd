package dev.freshet.control.command;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.MadeObjects;
import dev.freshet.postgres.Migrations;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** What is left of the service in the views' database once its views and mirrors have gone. Nothing that a user has made is dropped with it. */
@RequiredArgsConstructor
final class OwnObjects {
    private static final Pattern CREATED =
            Pattern.compile("CREATE (?:OR REPLACE )?(?:TABLE|VIEW|SEQUENCE|FUNCTION|PROCEDURE) (\\w+)");

    /** A role named freshet has that schema first on its path, so there an object is ours only if a migration names it. */
    private static final String CONTROL_OBJECTS = """
            SELECT o.type || ' ' || o.identity FROM (
                SELECT tableoid, oid, relnamespace, relname FROM pg_class c WHERE relkind IN ('r', 'p', 'v', 'S') AND NOT relispartition
                UNION ALL SELECT tableoid, oid, pronamespace, proname FROM pg_proc) found (classid, objid, namespace, name), pg_identify_object(classid, objid, 0) o
            WHERE namespace = to_regnamespace('freshet_data') OR namespace = to_regnamespace('freshet') AND found.name::text = ANY (%s)
            ORDER BY objid DESC""";

    private final Database database;
    private final Locks locks;

    /** The schemas, extensions, types and code that it has made for its sources, as in {@code type shop.mood}. */
    List<String> marked() {
        return MadeObjects.list(database, MadeObjects.MARK);
    }

    void dropUnusedMarked() {
        locks.retryOnLockTimeout(() -> MadeObjects.drop(database, MadeObjects.MARK));
    }

    /** In one transaction. Returns a sentence for each object that stays, because something of a user's needs it. */
    List<String> drop() {
        return locks.retryOnLockTimeout(() -> {
            database.execute("DROP SCHEMA IF EXISTS freshet_capture CASCADE");
            MadeObjects.drop(database, MadeObjects.MARK);
            List<String> names = Stream.concat(
                            Stream.of("flyway_schema_history"),
                            Migrations.scripts().stream()
                                    .flatMap(script -> CREATED.matcher(script).results())
                                    .map(found -> found.group(1)))
                    .toList();
            Supplier<List<String>> control = () -> database.texts(CONTROL_OBJECTS.formatted(Sql.array(names)));
            MadeObjects.dropUnneeded(database, control.get());
            // What is still there is needed by a user's object, which PostgreSQL's error names.
            control.get().forEach(object -> database.execute("DROP " + object));
            MadeObjects.dropUnneeded(
                    database, List.of("SCHEMA freshet", "SCHEMA freshet_data", "SCHEMA " + TableName.VIEWS));
            List<String> needed = MadeObjects.drop(database, MadeObjects.MARK);
            needed.forEach(object -> database.execute("COMMENT ON " + object + " IS NULL"));
            return needed.stream()
                    .map(object -> "The " + object + " stays, since something that a user has made needs it.")
                    .toList();
        });
    }
}
