package dev.freshet.postgres;

import dev.freshet.QueryClock;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.runtime.Loop;
import dev.freshet.runtime.Signal;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Nothing tells a replica of what the application or another replica has done, so it must ask. Each loop says what it waits for as an
 * expression, and one statement asks for all of them. A loop is woken when its value has changed, and otherwise runs only rarely.
 */
@Component
@RequiredArgsConstructor
public final class Polls {
    /** After so long, a loop runs although it was not woken. */
    public static final Duration RARELY = Duration.ofMinutes(1);

    private static final Duration QUIET_BEFORE_SLOWING = Duration.ofSeconds(5);

    private static final class Watch {
        final String expression;
        final Duration atMostEvery;
        final Runnable wake;

        @Nullable
        String value;

        long wokenAt;

        Watch(String expression, Duration atMostEvery, Runnable wake) {
            this.expression = expression;
            this.atMostEvery = atMostEvery;
            this.wake = wake;
            this.wokenAt = System.nanoTime() - atMostEvery.toNanos();
        }
    }

    private final Database database;
    private final Clock clock;
    private final QueryClock queryClock;
    private final List<Watch> watches = new CopyOnWriteArrayList<>();
    private volatile long newsAt = System.nanoTime();

    /** An expression that has a new value at each poll for as long as a SELECT has a row. */
    public static String whenever(String select) {
        return "CASE WHEN EXISTS (" + select + ") THEN clock_timestamp() END";
    }

    /** The expression may use the parameters {@code :now} and {@code :instant}, the service's clock and that of the views' queries. Returns what ends the watch. */
    public Runnable watch(String expression, Duration atMostEvery, Runnable wake) {
        Watch watch = new Watch(expression, atMostEvery, wake);
        watches.add(watch);
        return () -> watches.remove(watch);
    }

    /** A loop that runs its step when the expression has changed. The step says whether to run again after the interval in any case. */
    public Loop loop(String name, String expression, Duration interval, BooleanSupplier step) {
        Signal signal = new Signal();
        AtomicBoolean again = new AtomicBoolean();
        watch(expression, interval, signal::raise);
        return new Loop(name, () -> again.get() ? interval : RARELY, signal, () -> {
            again.set(step.getAsBoolean());
            return false;
        });
    }

    /** The loop that polls. It does so half as often once nothing has changed for a while. */
    public Loop polling(Duration interval) {
        return new Loop(
                "polls",
                () -> interval.multipliedBy(System.nanoTime() - newsAt > QUIET_BEFORE_SLOWING.toNanos() ? 2 : 1),
                new Signal(),
                () -> {
                    poll();
                    return false;
                });
    }

    private void poll() {
        List<Watch> asked = List.copyOf(watches);
        @Nullable
        String[] values = database.sql(
                        "SELECT ARRAY[" + Sql.list(asked, watch -> "(" + watch.expression + ")::text") + "]::text[]")
                .param("now", clock.instant().atOffset(ZoneOffset.UTC))
                .param("instant", queryClock.instant().atOffset(ZoneOffset.UTC))
                .query((row, number) -> (String[]) row.getArray(1).getArray())
                .single();
        long now = System.nanoTime();
        for (int at = 0; at < values.length; at++) {
            Watch watch = asked.get(at);
            if (!Objects.equals(values[at], watch.value) && now - watch.wokenAt >= watch.atMostEvery.toNanos()) {
                watch.value = values[at];
                watch.wokenAt = now;
                newsAt = watch.atMostEvery.isZero() ? now : newsAt;
                watch.wake.run();
            }
        }
    }
}
