package dev.freshet.benchmark;

import java.util.List;

/** Orders that the service has as mirrors in one schema. Another, {@link #source}, has the same rows with no view on them, and is the oracle. */
final class Orders extends OrderTables {
    final String mirror;

    private final Bench bench;

    Orders(Bench bench, String name, int size) {
        super(bench, name + "_source", size);
        this.bench = bench;
        this.mirror = name;
        bench.load(Bench.SOURCE, mirror + ".customers", source + ".customers");
        bench.load(Bench.SOURCE, mirror + ".orders", source + ".orders");
    }

    void send(Change change) {
        bench.send(change.record(mirror));
    }

    /** Returns the time from sending the first until the last is in the mirror. */
    double ingest(List<Change> changes) {
        return Timings.millis(() -> {
            changes.forEach(this::send);
            bench.published();
        });
    }

    /** Takes the changes to the oracle and to the mirror. */
    void apply(List<Change> changes) {
        stage(changes);
        write(source);
        ingest(changes);
    }
}
