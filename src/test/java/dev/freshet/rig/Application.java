package dev.freshet.rig;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/**
 * An application whose tables are in the service's own database. Its role owns them, is no superuser, and has no right on anything of the
 * service's. The service's role is a member of it.
 */
public final class Application implements Origin, AutoCloseable {
    public static final String ROLE = "shop_owner";

    private static Application shared;

    private final Service service;
    private final Db db;

    public Application(Service service) {
        this.service = service;
        admit(service.db);
        this.db = connect(service.db.url());
    }

    public static synchronized Application shared() {
        if (shared == null) {
            shared = Servers.closedAtExit(new Application(Service.shared()));
        }
        return shared;
    }

    /** Makes the role, and lets it create schemas in the superuser's database. */
    public static void admit(Db superuser) {
        Service.own(superuser);
        superuser.execute("""
                DO $$ BEGIN
                    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = '%1$s') THEN CREATE ROLE %1$s ROLE service; END IF;
                    EXECUTE format('GRANT CREATE ON DATABASE %%I TO %1$s', current_database());
                END $$""".formatted(ROLE));
    }

    /** A session of the application. A statement that the service blocks for good fails, where it would hang the test. */
    public static Db connect(String url) {
        Db db = new Db(url);
        db.execute("RESET freshet.schema_version; SET lock_timeout = '%ds'; SET ROLE %s"
                .formatted(Long.getLong("patience", 60), ROLE));
        return db;
    }

    @Override
    public Service service() {
        return service;
    }

    @Override
    public Db db() {
        return db;
    }

    /** There is nothing to wait for, since a change is logged by the transaction that makes it. */
    @Override
    public void sync() {}

    /** Only a superuser may choose the mode of a replica. */
    public void execute(String statements) {
        if (statements.contains("session_replication_role")) {
            administer(statements);
        } else {
            db.execute(statements);
        }
    }

    /** Those that the tests' tables use. A source may have had the service make them already. */
    public void addExtensions() {
        administer(Stream.of("citext", "hstore", "ltree")
                .map(name -> "CREATE EXTENSION IF NOT EXISTS " + name)
                .collect(joining("; ", "SET ROLE service; ", "")));
    }

    /** As a superuser, in a session of its own. */
    public void administer(String statements) {
        try (Db superuser = db.another()) {
            superuser.execute(statements);
        }
    }

    @Override
    public void close() {
        db.close();
    }
}
