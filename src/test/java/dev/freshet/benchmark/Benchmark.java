package dev.freshet.benchmark;

import dev.freshet.upgrade.Release;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;
import org.springframework.util.function.SingletonSupplier;

/** {@code ./mvnw -Pbenchmark}: measures the packaged jar, and writes its tables and its chart to {@code target/benchmark}. */
public final class Benchmark {
    /** The parts that start no broker. No release so far can run them. */
    private static final List<String> IN_PLACE = List.of("inplace", "inplace-latency", "writes");

    private Benchmark() {}

    public static void main(String[] arguments) {
        int orders = Integer.getInteger("benchmark.orders");
        String server = System.getProperty("benchmark.server", "");
        List<String> parts = List.of(System.getProperty("benchmark.parts").split(",", -1));
        List<String> mirrored =
                parts.stream().filter(part -> !IN_PLACE.contains(part)).toList();
        List<String> beside = mirrored.stream()
                .filter(List.of(System.getProperty("benchmark.beside").split(",", -1))::contains)
                .toList();
        Report report = new Report();
        int status = 0;
        try {
            // They come first, while no broker takes a share of the cores.
            if (mirrored.size() < parts.size()) {
                try (BenchDatabase bench = new BenchDatabase(server, report)) {
                    InPlace.run(bench, parts, orders);
                }
            }
            run("The working tree", server, report, mirrored, orders);
            if (!beside.isEmpty()) {
                System.setProperty("jar", Release.last().jar().toString());
                run("The last release", server, report, beside, orders);
            }
        } catch (RuntimeException | AssertionError error) {
            LoggerFactory.getLogger(Benchmark.class).error("The benchmark failed", error);
            status = 1;
        }
        System.exit(status);
    }

    private static void run(String title, String server, Report report, List<String> parts, int orders) {
        if (!parts.isEmpty()) {
            report.text("# " + title);
            try (Bench bench = new Bench(server, report)) {
                run(bench, parts, orders);
            }
        }
    }

    private static void run(Bench bench, List<String> parts, int orders) {
        Supplier<Orders> shared = SingletonSupplier.of(() -> new Orders(bench, "shop", orders));
        for (String part : parts) {
            switch (part) {
                case "refresh" -> new Comparison(bench, shared.get()).run();
                case "ingest" -> new IngestRate(bench, shared.get()).run();
                case "latency" -> new SteadyLoad(bench, shared.get()).run(1);
                case "steady" -> new SteadyLoad(bench, shared.get()).run(20);
                case "partition" -> new PartitionDrop(bench, shared.get()).run();
                case "auto" -> new AutoChoice(bench, new Orders(bench, "choice", orders / 10)).run();
                case "groups" -> new LargeGroups(bench, new Orders(bench, "months", orders / 10)).run();
                case "sliding" -> new SlidingWindow(bench, orders).run();
                case "topic" -> new TopicCost(bench, new Orders(bench, "sent", orders * 3 / 10)).run();
                case "shards" -> new Sharing(bench, new Orders(bench, "shared", orders * 3 / 10)).run();
                case "wide" -> new WideTable(bench).run();
                case "tpch" -> new TpchViews(bench, "tpch", 0.1).run();
                case "tpch1" -> new TpchViews(bench, "tpch1", 1).run();
                case "flink" -> new FlinkRace(bench, new Orders(bench, "raced", 600_000)).run();
                case "slot" -> bench.withoutItsJar(() -> new SlotRate(bench).run());
                case "idle" -> new IdleViews(bench).run();
                case "copy" -> new CopyRate(bench, orders).run();
                default -> throw new IllegalArgumentException("The benchmark has no part '" + part + "'");
            }
            bench.dropViews();
        }
    }
}
