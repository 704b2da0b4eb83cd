package dev.freshet.postgres.sql;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import lombok.RequiredArgsConstructor;

/** SQL with named holes, as in {@code ${table}}. What fills a hole is not searched for holes itself. */
@RequiredArgsConstructor
public final class Template {
    private final String sql;
    private final Map<String, Object> fillings = new HashMap<>();

    /** The filling is SQL. A user's text goes through {@link Sql#name} or {@link Sql#literal} first. */
    public Template with(String hole, Object filling) {
        fillings.put(hole, filling);
        return this;
    }

    public String text() {
        StringBuilder text = new StringBuilder();
        int copied = 0;
        for (int open = sql.indexOf("${"); open >= 0; open = sql.indexOf("${", copied)) {
            int close = sql.indexOf('}', open);
            String hole = sql.substring(open + 2, close);
            text.append(sql, copied, open).append(requireNonNull(fillings.get(hole), hole));
            copied = close + 1;
        }
        return text.append(sql, copied, sql.length()).toString();
    }
}
