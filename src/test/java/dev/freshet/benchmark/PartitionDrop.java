package dev.freshet.benchmark;

import static java.util.stream.Collectors.joining;

import java.util.stream.IntStream;

/** The source drops one month of twelve, under the join view. It leaves the orders short, so it is the last part on them. */
record PartitionDrop(Bench bench, Orders orders) {
    void run() {
        bench.report.progress("Dropping partitions");
        String table = orders.mirror + ".orders";
        bench.send("{\"op\":\"set_partitions\",\"table\":\"%s\",\"partitionBy\":\"dt\",\"partitions\":[%s]}"
                .formatted(
                        table,
                        IntStream.range(0, 12)
                                .mapToObj(month -> "{\"partition\":\"m%d\",\"from\":\"%s\",\"to\":\"%s\"}"
                                        .formatted(
                                                month,
                                                OrderTables.FIRST_DAY.plusMonths(month),
                                                OrderTables.FIRST_DAY.plusMonths(month + 1)))
                                .collect(joining(","))));
        bench.published();
        bench.api.define(
                "monthly",
                Workload.JOIN.query(orders.mirror),
                "{trigger: 'MANUAL', build: 'DEFERRED', partitionBy: 'dt'}");
        bench.refresh("monthly", "{}");
        double complete = bench.refresh("monthly", "{method: 'COMPLETE'}");
        bench.settle();
        Timings drop = new Timings();
        for (int month = 0; month < 3; month++) {
            String record =
                    "{\"op\":\"drop_partition\",\"table\":\"%s\",\"partition\":\"m%d\"}".formatted(table, month);
            drop.add(Timings.millis(() -> {
                bench.send(record);
                bench.kafka.flush();
                bench.api.refreshed("monthly", "{catchUp: true}");
            }));
            bench.db.execute("DELETE FROM %s.orders WHERE dt >= '%s' AND dt < '%s'"
                    .formatted(orders.source, OrderTables.FIRST_DAY, OrderTables.FIRST_DAY.plusMonths(month + 1)));
            bench.check("views.monthly", bench.digest(Workload.JOIN.query(orders.source)));
        }
        bench.report.table(
                "Dropping one partition of twelve, in ms",
                "From the record until the view is right",
                "Complete refresh",
                "Ratio");
        bench.report.row(drop, complete, Report.ratio(drop.median() / complete));
    }
}
