package dev.freshet.benchmark;

import static java.util.stream.Collectors.joining;

import dev.freshet.rig.Folders;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.stream.Stream;

/** What a run has found so far, as Markdown: on the console, and in a file. */
final class Report {
    static final Path FOLDER = Path.of("target", "benchmark");

    private final long started = System.nanoTime();
    private final StringBuilder markdown = new StringBuilder();

    static String number(double value) {
        return String.format(Locale.ROOT, Math.abs(value) < 10 ? "%.1f" : "%,.0f", value);
    }

    static String percent(double share) {
        return BigDecimal.valueOf(share).movePointRight(2).stripTrailingZeros().toPlainString() + "%";
    }

    static String ratio(double value) {
        return String.format(Locale.ROOT, value < 10 ? "%.2f×" : "%.0f×", value);
    }

    void progress(String what) {
        System.out.printf(
                "[%4d s] %s%n", Duration.ofNanos(System.nanoTime() - started).toSeconds(), what);
    }

    void text(String paragraph) {
        write("\n" + paragraph);
    }

    void table(String title, String... columns) {
        text("## " + title + "\n");
        row((Object[]) columns);
        write("|---".repeat(columns.length) + "|");
    }

    void row(Object... cells) {
        write(Stream.of(cells)
                .map(cell -> cell instanceof Double value ? number(value) : String.valueOf(cell))
                .collect(joining(" | ", "| ", " |")));
    }

    private void write(String line) {
        System.out.println(line);
        Folders.write(
                FOLDER.resolve("results.md"), markdown.append(line).append('\n').toString());
    }
}
