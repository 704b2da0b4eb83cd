package dev.freshet.benchmark;

import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** The comparison as SVG: a panel for each view, with the medians on logarithmic axes. */
final class Chart {

    private static final int PANEL = 290;

    private final StringBuilder svg = new StringBuilder();

    private Chart() {}

    static String of(Comparison comparison) {
        Chart chart = new Chart();
        for (Workload view : Workload.values()) {
            chart.axes(view);
            Stream.of(Comparison.Contender.values()).forEach(contender -> chart.line(comparison, view, contender));
        }
        int left = 60;
        for (Comparison.Contender contender : Comparison.Contender.values()) {
            left += 130;
            chart.add(
                    "<text x='%d' y='325' font-weight='bold' fill='%s'>● %s</text>",
                    left, contender.colour, contender.title);
        }
        return """
                <svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 920 340' font-family='sans-serif' font-size='12' text-anchor='middle'>
                <title>Refresh time by the share of orders that changed</title>
                <rect width='920' height='340' fill='white'/>
                %s</svg>
                """.formatted(chart.svg);
    }

    private void axes(Workload view) {
        add("<text x='%d' y='18' font-weight='bold'>%s</text>", x(view, 1) + 35, view.title);
        for (int millis = 1; millis <= 100_000; millis *= 10) {
            add("<path d='M%d %dh230' stroke='#ddd'/>", x(view, 0) - 10, y(millis));
            add(
                    "<text x='%d' y='%d' text-anchor='end'>%s</text>",
                    x(view, 0) - 14, y(millis) + 4, millis < 1000 ? millis + " ms" : millis / 1000 + " s");
        }
        for (int at = 0; at < Comparison.SHARES.size(); at++) {
            add("<text x='%d' y='298'>%s</text>", x(view, at), Report.percent(Comparison.SHARES.get(at)));
        }
    }

    private void line(Comparison comparison, Workload view, Comparison.Contender contender) {
        StringJoiner points = new StringJoiner(" ");
        String colour = contender.colour;
        for (int at = 0; at < Comparison.SHARES.size(); at++) {
            Timings timings = comparison.of(view, Comparison.SHARES.get(at), contender);
            if (!timings.isEmpty()) {
                points.add(x(view, at) + "," + y(timings.median()));
                add("<circle cx='%d' cy='%d' r='3' fill='%s'/>", x(view, at), y(timings.median()), colour);
            }
        }
        add(
                "<polyline points='%s' fill='none' stroke='%s' stroke-width='%d'/>",
                points, colour, contender == Comparison.Contender.FRESHET ? 3 : 1);
    }

    private static int x(Workload view, int share) {
        return 80 + PANEL * List.of(Workload.values()).indexOf(view) + 70 * share;
    }

    private static long y(double millis) {
        return Math.round(280 - 50 * Math.log10(Math.max(1, millis)));
    }

    @FormatMethod
    private void add(String element, Object... values) {
        svg.append(String.format(Locale.ROOT, element, values)).append('\n');
    }
}
