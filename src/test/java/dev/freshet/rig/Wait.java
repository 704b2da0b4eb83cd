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

    public static ConditionFactory patiently(Duration limit) {
        return Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .atMost(limit);
    }
}
