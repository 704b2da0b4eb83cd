package dev.freshet.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.DoubleStream;

/** The results of one measure's rounds: times in milliseconds, or rates. */
final class Timings {
    private final List<Double> samples = new ArrayList<>();

    static double millis(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e6;
    }

    static double geometricMean(DoubleStream ratios) {
        return Math.exp(ratios.map(Math::log).average().orElseThrow());
    }

    void add(double millis) {
        samples.add(millis);
    }

    boolean isEmpty() {
        return samples.isEmpty();
    }

    double median() {
        return (percentile(0.4999) + percentile(0.5001)) / 2;
    }

    double percentile(double share) {
        return samples.stream().sorted().toList().get(Math.min(samples.size() - 1, (int) (share * samples.size())));
    }

    /** The median, and the least and the greatest. */
    @Override
    public String toString() {
        return samples.isEmpty()
                ? "not run"
                : Report.number(median())
                        + (samples.size() == 1
                                ? ""
                                : " (%s–%s)".formatted(Report.number(percentile(0)), Report.number(percentile(1))));
    }
}
