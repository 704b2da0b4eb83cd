package dev.freshet.source.order;

import dev.freshet.event.TableChange;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Follows the service's markers through a stream with no commit positions. A marker travels on a topic of its own, and may overtake
 * the rows that were committed before it. So it counts only once all that Kafka held when it came has been published.
 */
final class Markers {
    /** For rows that were sent before the marker, to another broker. */
    private static final Duration GRACE = Duration.ofMillis(50);

    private final ReadMark mark = new ReadMark(GRACE, null);

    static Stream<TableChange.Marker> in(SpilledEvent event) {
        return event.changes().stream()
                .filter(TableChange.Marker.class::isInstance)
                .map(TableChange.Marker.class::cast);
    }

    /** Several may wait. The oldest goes first, or a steady flow of them would keep any from counting. */
    static void note(TableChange.Marker marker, Progress progress, Decision decision) {
        decision.lookAgain(Decision.Pace.SHORTLY);
        progress.markers = progress.markers.isEmpty() ? List.of(marker) : List.of(progress.markers.get(0), marker);
    }

    /** Asked before the events to publish are chosen: a row that is stored between the two questions would be in neither answer. */
    boolean isRead(Progress progress, Facts facts) {
        return !progress.markers.isEmpty() && mark.isPassed(progress.markers.get(0), null, facts);
    }

    /** {@code published} says that the marker is read, and that the decision leaves no event behind. */
    static void follow(boolean published, Progress progress, Decision decision) {
        if (published) {
            progress.reach(progress.markers.get(0));
            progress.markers = progress.markers.subList(1, progress.markers.size());
        }
        decision.lookAgain(progress.markers.isEmpty() ? Decision.Pace.IDLE : Decision.Pace.SHORTLY);
    }
}
