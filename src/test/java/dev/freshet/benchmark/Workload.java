package dev.freshet.benchmark;

import java.util.Locale;

/** The three views, each with the delta that a person would write for it. */
enum Workload {
    ROLLUP("Roll-up", "dt, region", """
            SELECT o.dt, c.region, count(*) AS orders, sum(o.amount) AS revenue
            FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id GROUP BY o.dt, c.region""", """
            INSERT INTO by_hand AS v
            SELECT d.dt, c.region, sum(w), sum(w * d.amount) FROM shop.delta d JOIN shop.customers c ON c.id = d.customer_id GROUP BY 1, 2
            ON CONFLICT (dt, region) DO UPDATE SET orders = v.orders + excluded.orders, revenue = v.revenue + excluded.revenue;
            DELETE FROM by_hand WHERE orders = 0"""),
    JOIN(
            "Join",
            "id",
            "SELECT o.id, o.dt, o.amount, c.name, c.region FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id",
            """
            DELETE FROM by_hand v USING shop.delta d WHERE d.w < 0 AND d.id = v.id;
            INSERT INTO by_hand
            SELECT d.id, d.dt, d.amount, c.name, c.region FROM shop.delta d JOIN shop.customers c ON c.id = d.customer_id WHERE d.w > 0"""),
    EXTREMES(
            "Min and max",
            "customer_id",
            "SELECT customer_id, min(amount) AS smallest, max(amount) AS largest FROM shop.orders GROUP BY customer_id",
            """
            WITH lost AS (
              DELETE FROM by_hand v USING shop.delta d
              WHERE d.w < 0 AND d.customer_id = v.customer_id AND d.amount IN (v.smallest, v.largest) RETURNING v.customer_id)
            INSERT INTO by_hand SELECT customer_id, min(amount), max(amount) FROM shop.orders JOIN lost USING (customer_id) GROUP BY 1;
            INSERT INTO by_hand AS v SELECT customer_id, min(amount), max(amount) FROM shop.delta WHERE w > 0 GROUP BY 1
            ON CONFLICT (customer_id) DO UPDATE SET smallest = least(v.smallest, excluded.smallest), largest = greatest(v.largest, excluded.largest)
            WHERE excluded.smallest < v.smallest OR excluded.largest > v.largest""");

    final String title;
    final String key;
    private final String query;
    private final String byHand;

    Workload(String title, String key, String query, String byHand) {
        this.title = title;
        this.key = key;
        this.query = query;
        this.byHand = byHand;
    }

    /** A name for one contender's table. */
    String named(String prefix) {
        return prefix + "_" + name().toLowerCase(Locale.ROOT);
    }

    String query(String schema) {
        return query.replace("shop.", schema + ".");
    }

    /** It reads the changed rows, with their weight {@code w}, from the schema's table {@code delta}. */
    String byHand(String schema, String table) {
        return byHand.replace("shop.", schema + ".").replace("by_hand", table);
    }
}
