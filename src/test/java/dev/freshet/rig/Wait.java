package dev.freshet.rig;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** Tests wait on conditions, never for a time. */
public final class Wait {
    private Wait() {}

    public static void until(String what, Callable<Boolean> condition) {
        patiently(Duration.ofSeconds(Long.getLong("patience", 60))).alias(what).until(condition);
    }

    public static void asserted(ThrowingRunnable assertion) {
        patiently(Duration.ofSeconds(Long.getLong("patience", 60)))
                .ignoreExceptionsInstanceOf(IllegalStateException.class)
                .untilAsserted(assertion);
    }

    /** It asks less often as the wait goes on, since each question takes the processor from the work that it waits for. */
    public static ConditionFactory patiently(Duration limit) {
        return Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval((polls, last) -> Duration.ofMillis(Math.min(100, 10 + 10L * polls)))
                .atMost(limit);
    }
}
