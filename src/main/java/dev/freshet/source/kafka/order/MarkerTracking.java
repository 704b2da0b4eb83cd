package dev.freshet.source.kafka.order;

import dev.freshet.event.TableChange;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.Progress;
import java.time.Duration;
import java.util.List;

/**
 * Follows the service's markers through a stream with no commit positions. A marker travels on a topic of its own, and may overtake
 * the rows that were committed before it. So it counts only once all that Kafka held when it came has been published.
 */
public final class MarkerTracking {
    /** For rows that were sent before the marker, to another broker. */
    private static final Duration GRACE = Duration.ofMillis(50);

    private final EndOffsetsMark mark = new EndOffsetsMark(GRACE, null);

    /** Adds a marker to those that wait for the rows before them. The oldest stays first, or a steady flow of them would keep any from counting. */
    public static void note(TableChange.Marker marker, Progress progress, Decision decision) {
        decision.decideAgain(Decision.Pace.SHORTLY);
        progress.debezium().markers = progress.debezium().markers.isEmpty()
                ? List.of(marker)
                : List.of(progress.debezium().markers.get(0), marker);
    }

    /** Returns whether all that Kafka held when the oldest marker came is stored. It must be asked before the events to publish are chosen. */
    public boolean isRead(Progress progress, Facts facts) {
        return !progress.debezium().markers.isEmpty()
                && mark.isPassed(progress.debezium().markers.get(0), null, facts);
    }

    /** Counts the oldest marker as reached if all before it is {@code published}, and asks for another decision while any marker waits. */
    public static void advance(boolean published, Progress progress, Decision decision) {
        if (published) {
            progress.noteMarkerReached(progress.debezium().markers.get(0));
            progress.debezium().markers = progress.debezium()
                    .markers
                    .subList(1, progress.debezium().markers.size());
        }
        decision.decideAgain(progress.debezium().markers.isEmpty() ? Decision.Pace.IDLE : Decision.Pace.SHORTLY);
    }
}
