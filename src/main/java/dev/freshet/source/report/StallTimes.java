package dev.freshet.source.report;

import dev.freshet.event.Position;
import dev.freshet.source.config.Source;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Tells a source that is stuck from one whose events only pass through the spill, by what its reports on this replica have shown. */
@Component
@RequiredArgsConstructor
final class StallTimes {
    private record Sight(long spilled, @Nullable Position published, Instant since) {}

    private final Map<Integer, Sight> sights = new ConcurrentHashMap<>();
    private final Clock clock;

    /**
     * Notes what a report has seen, and returns for how long the source has held events and published none. A stream with no positions shows
     * that only by a spill that does not shrink.
     */
    Duration stalledFor(Source source, long spilled, @Nullable Position published) {
        Instant now = clock.instant();
        Sight sight = sights.merge(
                source.id(),
                new Sight(spilled, published, now),
                (last, next) ->
                        last.spilled() > 0 && spilled >= last.spilled() && Objects.equals(published, last.published())
                                ? new Sight(spilled, published, last.since())
                                : next);
        return Duration.between(sight.since(), now).abs();
    }
}
