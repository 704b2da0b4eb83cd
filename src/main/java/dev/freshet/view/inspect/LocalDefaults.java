package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.event.QuerySettings;
import dev.freshet.postgres.NewSession;
import dev.freshet.postgres.SessionDefaults;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import javax.sql.DataSource;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The settings of a new session in the views' own database. The pool's sessions cannot tell them, since they set their own. */
@Component
final class LocalDefaults {
    private final JdbcTemplate template;
    private final SessionDefaults defaults;

    LocalDefaults(DataSource dataSource) throws SQLException {
        HikariDataSource pool = dataSource.unwrap(HikariDataSource.class);
        Properties login = new Properties();
        // The driver reads only the properties that are strings.
        pool.getDataSourceProperties().forEach((name, value) -> login.setProperty(name.toString(), value.toString()));
        Optional.ofNullable(pool.getUsername()).ifPresent(user -> login.putIfAbsent("user", user));
        Optional.ofNullable(pool.getPassword()).ifPresent(password -> login.putIfAbsent("password", password));
        this.template = new JdbcTemplate(dataSource);
        this.defaults = new SessionDefaults(pool.getJdbcUrl(), login);
    }

    NewSession session() {
        ConnectionCallback<Map<String, String>> read = defaults::read;
        return new NewSession(requireNonNull(template.execute(read)));
    }

    QuerySettings settings() {
        NewSession session = session();
        Map<String, String> others = new TreeMap<>(session.styles());
        others.put("default_text_search_config", session.searchConfiguration());
        String role = requireNonNull(template.queryForObject("SELECT current_user", String.class));
        return new QuerySettings(session.timeZone(), NewSession.searchPath(session.schemas(role)), others);
    }
}
