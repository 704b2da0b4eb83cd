package dev.freshet.plan.delta.rule;

/**
 * About how many rows a node has, and what share of them changes. A join is taken to be as large as its larger side. So a change to one row in a hundred of a small
 * table changes one in a hundred of all that it joins.
 */
public record Volume(double rows, double share) {
    public static Volume of(long rows, long changes) {
        return new Volume(Math.max(1, (double) rows), changes / Math.max(1, (double) rows));
    }

    public double changes() {
        return rows * share;
    }

    public Volume joined(Volume other) {
        return new Volume(Math.max(rows, other.rows), share + other.share);
    }

    Volume plus(Volume other) {
        return new Volume(rows + other.rows, (changes() + other.changes()) / (rows + other.rows));
    }
}
