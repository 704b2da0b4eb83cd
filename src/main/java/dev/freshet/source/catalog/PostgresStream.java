package dev.freshet.source.catalog;

import dev.freshet.format.TableRules;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.order.TopicNames;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** What following a PostgreSQL catalog needs to know of the stream that brings the tables' changes. */
public interface PostgresStream {
    /** Returns which tables' changes reach the service, and whether logical messages do. */
    TopicNames topicNames();

    /** Returns which of the source's tables are read, and under which names they are mirrored. */
    TableRules rules();

    /** Returns whether a connector stands between the source's log and the service. */
    boolean hasConnector();

    /** Returns a number that changes when the stream is replaced, or nothing while there is none. A marker comes only through the stream that it was sent into. */
    Optional<Long> generation();

    /** Returns a value that changes whenever more of the stream has been stored. */
    Object storedPosition();

    /** Returns whether the stream's first transactions may lack changes that expired before they were read. */
    default boolean lacksItsStart() {
        return false;
    }

    /** Returns the error message for a marker that does not come. */
    String describeLateMarker();

    /** Says what is wrong with how the stream is set up, with the cure. */
    Optional<String> setupAdvice(SourceCatalog catalog);

    /** Returns whether the service chooses the publication's tables. With {@code orWill}, one that it has yet to create counts. */
    default boolean managesPublication(boolean orWill) {
        return false;
    }

    /** Makes the publication list exactly these tables, if the service manages it. Returns whether it has tried any change. */
    default boolean updatePublication(List<SourceCatalog.Table> wanted, Consumer<String> failures) {
        return false;
    }
}
