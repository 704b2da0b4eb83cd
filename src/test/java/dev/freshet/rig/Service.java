package dev.freshet.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElseGet;

import dev.freshet.Freshet;
import dev.freshet.QueryClock;
import dev.freshet.source.Sources;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.view.ViewOptions;
import java.lang.reflect.RecordComponent;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.io.ByteArrayResource;

/** The service, in the tests' own process, as a role that is no superuser. Most tests share one, and add sources to it. */
public final class Service implements AutoCloseable {
    private static Service shared;

    /** What views' queries take for the time. While it is null, that is the real one. */
    public volatile Instant queryTime;

    public final Db db;
    public final Api api;
    private final ConfigurableApplicationContext context;

    public Service(Db db, String... arguments) {
        this.db = db;
        int port = Ports.free();
        this.context = new SpringApplicationBuilder(Freshet.class)
                .initializers((GenericApplicationContext starting) -> starting.registerBean(
                        "movable",
                        QueryClock.class,
                        () -> new QueryClock(() -> requireNonNullElseGet(queryTime, Instant::now)),
                        definition -> definition.setPrimary(true)))
                .registerShutdownHook(false)
                .logStartupInfo(false)
                .run(arguments(db, Servers.kafka().address(), port, arguments).toArray(String[]::new));
        this.api = new Api(context.getEnvironment().getProperty("management.server.port", Integer.class, port));
    }

    public static synchronized Service shared() {
        if (shared == null) {
            shared = Servers.closedAtExit(new Service(Servers.newDatabase(), "--freshet.refresh.max-backoff=1s"));
        }
        return shared;
    }

    /** Gives the database to an ordinary role. */
    public static void own(Db db) {
        db.execute("""
                DO $$ BEGIN
                    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'service') THEN CREATE ROLE service LOGIN PASSWORD 'database-secret'; END IF;
                    EXECUTE format('ALTER DATABASE %I OWNER TO service', current_database());
                END $$""");
    }

    /** The command line of a service that owns the database. A later argument wins. */
    public static List<String> arguments(Db db, String brokers, int port, String... more) {
        own(db);
        Map<String, String> arguments = new LinkedHashMap<>();
        Stream.concat(
                        Stream.of(
                                "--server.address=127.0.0.1",
                                "--server.port=" + port,
                                "--spring.datasource.url=" + db.url().replaceFirst("\\?.*", ""),
                                "--spring.datasource.username=service",
                                "--spring.datasource.password=database-secret",
                                "--spring.kafka.bootstrap-servers=" + brokers,
                                "--logging.level.org.apache.kafka=off",
                                "--freshet.security.admin-password=" + Api.ADMIN_PASSWORD,
                                "--freshet.security.viewer-password=" + Api.VIEWER_PASSWORD),
                        Stream.of(more))
                .forEach(argument -> arguments.put(argument.replaceFirst("(?s)=.*", ""), argument));
        return List.copyOf(arguments.values());
    }

    /** Starts a source from YAML, as it would stand under its name in the configuration. */
    public void source(String name, String yaml) {
        bean(Sources.class).add(name, sourceOptions(yaml));
    }

    public static SourceOptions sourceOptions(String yaml) {
        return bound(yaml, SourceOptions.class);
    }

    /** A view's options, from YAML. */
    public static ViewOptions options(String yaml) {
        return bound(yaml, ViewOptions.Given.class).checked();
    }

    /** As the configuration spells it. Java lets no record have a part called notify. */
    public static String propertyName(RecordComponent option) {
        return option.getName()
                .replace("notifies", "notify")
                .replaceAll("[A-Z]", "-$0")
                .toLowerCase(Locale.ROOT);
    }

    private static <T> T bound(String yaml, Class<T> type) {
        YamlPropertiesFactoryBean parsed = new YamlPropertiesFactoryBean();
        parsed.setResources(new ByteArrayResource(yaml.getBytes(UTF_8)));
        return new Binder(new MapConfigurationPropertySource(parsed.getObject()))
                .bind("", type)
                .get();
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    /** Drops every view, each after those that read it, and the views and functions that a test has put on them. */
    public void dropViews() {
        db.column("""
                SELECT DISTINCT format('DROP %s IF EXISTS %s CASCADE', CASE c.relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END, c.oid::regclass)
                FROM freshet.view_definition v JOIN pg_depend d ON d.refobjid = to_regclass(format('%I.%I', schema_name, table_name))
                JOIN pg_rewrite r ON (r.tableoid, r.oid) = (d.classid, d.objid) JOIN pg_class c ON c.oid = r.ev_class AND c.oid <> d.refobjid""").forEach(db::execute);
        db.column("""
                SELECT DISTINCT format('DROP ROUTINE IF EXISTS %s CASCADE', d.objid::regprocedure)
                FROM freshet.view_definition v JOIN pg_class c ON c.oid = to_regclass(format('%I.%I', schema_name, table_name))
                JOIN pg_depend d ON d.refobjid IN (c.oid, c.reltype) AND d.classid = 'pg_proc'::regclass""").forEach(db::execute);
        Wait.until("every view is dropped", () -> {
            List<String> names = db.column("SELECT name FROM freshet.view_definition ORDER BY id DESC");
            names.forEach(name -> api.call(
                    "DELETE",
                    "views/" + java.net.URLEncoder.encode(name, UTF_8).replace("+", "%20") + "?discardRetained=true",
                    null));
            return names.isEmpty();
        });
    }

    @Override
    public void close() {
        context.close();
    }
}
