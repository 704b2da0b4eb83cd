package dev.freshet.source.backfill;

import dev.freshet.mirror.Mirror;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One replica's work on one table's backfill. Its steps are refused once the stored backfill has another attempt's number. */
final class BackfillAttempt {
    final Mirror mirror;
    long number;

    /** The source's transactions that it still waits for. Later ones must not join them, or the wait might never end. */
    final Set<String> awaitedWriters = new HashSet<>();

    /** It goes on waiting for the writers of the {@code last} one, if nothing has come between the two. */
    BackfillAttempt(Mirror mirror, long number, @Nullable BackfillAttempt last) {
        this.mirror = mirror;
        this.number = number;
        if (last != null && last.number == number) {
            awaitedWriters.addAll(last.awaitedWriters);
        }
    }
}
