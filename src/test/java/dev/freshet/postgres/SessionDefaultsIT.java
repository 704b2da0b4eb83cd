package dev.freshet.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Wait;
import dev.freshet.source.config.DatabaseOptions;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class SessionDefaultsIT {
    @Test
    void theSettingsAreThoseOfANewSessionWhereverTheyComeFrom() {
        try (Postgres server = new Postgres(Map.of("timezone", Postgres.FROM_FILES))) {
            Path certificate = server.secure();
            String address = "jdbc:postgresql://127.0.0.1:" + server.port() + "/postgres?";
            try (Db admin = new Db(server.url("postgres"))) {
                admin.execute("CREATE ROLE app LOGIN PASSWORD 'secret'");
            }
            try (Db admin = new Db(server.url("postgres"));
                    Db pooled = new Db(address + "user=app&password=secret")) {
                admin.execute("ALTER SYSTEM SET timezone = 'Asia/Tokyo'");
                admin.execute("ALTER SYSTEM SET datestyle = 'German, DMY'");
                admin.execute("""
                        SELECT pg_reload_conf();
                        ALTER DATABASE postgres SET intervalstyle = iso_8601;
                        ALTER DATABASE postgres SET search_path = overridden;
                        ALTER ROLE app SET default_text_search_config = german;
                        ALTER ROLE app IN DATABASE postgres SET search_path = "Shöp", public""");
                Map<String, String> expected = Map.of(
                        "TimeZone", "Asia/Tokyo",
                        "DateStyle", "German, DMY",
                        "IntervalStyle", "iso_8601",
                        "search_path", "\"Shöp\", public",
                        "default_text_search_config", "pg_catalog.german");
                Supplier<Map<String, String>> plain = reader(address + "sslmode=disable", pooled);
                Wait.asserted(() -> assertThat(plain.get()).isEqualTo(expected));
                Supplier<Map<String, String>> secure = reader(
                        address + "sslmode=verify-full&channelBinding=require&sslrootcert=" + certificate, pooled);
                assertThat(secure.get()).isEqualTo(expected);

                // While nothing changes, it needs no login.
                admin.execute("ALTER ROLE app NOLOGIN");
                assertThat(secure.get()).isEqualTo(expected);
                admin.execute("ALTER ROLE app LOGIN; ALTER ROLE app SET timezone = 'Europe/Berlin'");
                assertThat(secure.get()).containsEntry("TimeZone", "Europe/Berlin");
                admin.execute("ALTER ROLE app RESET timezone");
                assertThat(secure.get()).isEqualTo(expected);
                admin.execute("ALTER SYSTEM SET timezone = 'America/Lima'");
                admin.execute("SELECT pg_reload_conf()");
                Wait.until("the reload is noticed", () -> secure.get().containsValue("America/Lima"));
            }
        }
    }

    private static Supplier<Map<String, String>> reader(String url, Db pooled) {
        SessionDefaults defaults = new SessionDefaults(
                url, new DatabaseOptions(url, "app", "secret", Duration.ofSeconds(5), 1).driverProperties());
        return () -> {
            try {
                return defaults.read(pooled.connection());
            } catch (SQLException error) {
                throw new IllegalStateException(error);
            }
        };
    }
}
