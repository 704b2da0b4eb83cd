package dev.freshet.source.catalog;

import dev.freshet.event.TableChange;
import dev.freshet.runtime.Deadline;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.order.Progress;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.parts.SourceWaits;
import dev.freshet.source.state.CatalogWatches;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import lombok.RequiredArgsConstructor;

/** Brings the mirrors up to the source's present: it sends a marker down the source's log, and waits until that is published. */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
public final class StreamMarkers {
    /** How long the stream may bring nothing at all, checked twice. */
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final Source source;
    private final SourceStore store;
    private final SourceDatabase remote;
    private final PostgresStream stream;
    private final SourceWaits waits;
    private final CatalogWatches watches;

    /** Returns whether this replica may send markers now: the source is running, this replica has its lease, and it has a stream. */
    public boolean canCatchUp() {
        return store.state().reads()
                && watches.tryLease(source)
                && stream.generation().isPresent();
    }

    /** Waits until all that the source has committed by now is published. It fails if the stream brings nothing for a long time. */
    public void catchUp() {
        waits.requireSourceRunning();
        Optional<Long> generation = stream.generation();
        TableChange.Marker marker = sendMarker();
        boolean markersCome = !source.changeOrigin().hasCommitPositions()
                || stream.topicNames().hasMessages();
        BooleanSupplier published = () -> {
            boolean past = store.state().progress().isPast(marker, markersCome);
            waits.failOn(
                    stream.generation().equals(generation) ? null : "The source's replication slot is being replaced.");
            return past;
        };
        for (List<Object> last = List.of(); !waits.until(published, Deadline.in(PATIENCE)); ) {
            List<Object> now =
                    List.of(stream.storedPosition(), store.state().progress().notes());
            if (now.equals(last) || (markersCome && !stream.topicNames().hasMessages())) {
                waits.failOn(stream.describeLateMarker());
            }
            last = now;
        }
    }

    /** Sends a marker. If the source's log has begun anew, it first forgets the old markers, or each new one would count as come. */
    private TableChange.Marker sendMarker() {
        long marked = store.state().progress().notes().marked();
        TableChange.Marker marker = remote.sendMarker();
        if (marked <= marker.position()) {
            return marker;
        }
        store.changeProgress(Progress::forgetMarkers);
        // The first one may have come already.
        return remote.sendMarker();
    }
}
