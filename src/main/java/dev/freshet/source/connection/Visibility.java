package dev.freshet.source.connection;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which of the source's transactions a snapshot sees, from {@code pg_current_snapshot()}. Their positions in the log do not tell. */
public record Visibility(long xmax, Set<Long> running) {
    /** Parses the text of a snapshot, which is {@code xmin:xmax:running,running}. */
    public static Visibility parse(String snapshot) {
        String[] parts = snapshot.split(":", -1);
        return new Visibility(
                Long.parseLong(parts[1]),
                Stream.of(parts[2].split(",", -1))
                        .filter(id -> !id.isEmpty())
                        .map(Long::valueOf)
                        .collect(Collectors.toSet()));
    }

    /** Returns whether the snapshot sees a committed transaction. The stream's id has 32 bits, and stands for the nearest one of 64. */
    public boolean sees(long transaction) {
        long whole = xmax + (int) (transaction - xmax);
        return whole < xmax && !running.contains(whole);
    }
}
