package dev.freshet.rig;

import dev.freshet.postgres.Migrations;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** One connection to a database, for tests and the sandbox. */
public final class Db implements AutoCloseable {
    private final String url;
    private final Connection connection;

    public Db(String url) {
        this.url = url;
        try {
            connection = DriverManager.getConnection(url);
        } catch (SQLException error) {
            throw new IllegalStateException(error.getMessage(), error);
        }
        execute("SET TimeZone = 'UTC'; SET jit = off; SET freshet.schema_version = " + Migrations.SCHEMA_VERSION);
    }

    public String url() {
        return url;
    }

    /** Another connection to the same database. */
    public Db another() {
        return new Db(url);
    }

    public Connection connection() {
        return connection;
    }

    public synchronized void execute(String sql) {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        } catch (SQLException error) {
            throw new IllegalStateException(
                    error.getMessage() + "\nin: " + sql.substring(0, Math.min(sql.length(), 600)), error);
        }
    }

    /** The first column of every row, as text. */
    public synchronized List<String> column(String select) {
        List<String> values = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            try (ResultSet rows = statement.executeQuery(select)) {
                while (rows.next()) {
                    values.add(rows.getString(1));
                }
            }
        } catch (SQLException error) {
            throw new IllegalStateException(error.getMessage() + "\nin: " + select, error);
        }
        return values;
    }

    public String text(String select) {
        return column(select).get(0);
    }

    public long number(String select) {
        return Long.parseLong(text(select));
    }

    /** Every row as PostgreSQL prints it, sorted. */
    public List<String> rows(String select) {
        return column("SELECT (whole.*)::text FROM (" + select + ") whole").stream()
                .sorted()
                .toList();
    }

    public boolean has(String table) {
        return text("SELECT to_regclass('" + table.replace("'", "''") + "')") != null;
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException error) {
            throw new IllegalStateException(error);
        }
    }
}
