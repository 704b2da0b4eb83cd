package dev.freshet.source;

import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.runtime.Signal;
import dev.freshet.source.backfill.CatalogBackedTables;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Decision;
import dev.freshet.source.parts.ChangeStream;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.parts.SourceWaits;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.spill.Spill;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Lets a refresh wait until the sources of its tables have brought what it is to include. */
@Component
@RequiredArgsConstructor
public final class CatchUp {
    private final Sources sources;
    private final Mirrors mirrors;
    private final Spill spill;

    /** Waits until all that is now in the streams of these tables' sources is stored, and published where it is complete. */
    public void withStreams(Collection<TableName> tables) {
        for (RunningSource source : sourcesOf(tables, any -> true)) {
            if (source.part(ChangeStream.class).awaitStored()) {
                publishStored(source);
            }
        }
    }

    /** Waits until the mirrors among these tables have all that their sources have committed by now, DDL included. */
    public void withCommits(Collection<TableName> tables) {
        sourcesOf(tables, source -> source.schemaOrigin().canBackfill()).stream()
                .map(source -> SourceActions.requireConnection(source, "upTo").requestCatchUp(tables))
                .toList()
                .forEach(Runnable::run);
    }

    /** Waits until the mirrors on demand among these tables are loaded. */
    public void withLoads(Collection<TableName> tables) {
        sources.all()
                .forEach(source -> source.findPart(CatalogBackedTables.class).ifPresent(own -> own.awaitLoads(tables)));
    }

    /** Returns the sources that feed these tables. If a table has no mirror, it may be about to come from any running source that is a candidate. */
    private List<RunningSource> sourcesOf(Collection<TableName> tables, Predicate<Source> candidate) {
        List<Optional<Integer>> feeding = tables.stream()
                .map(table -> mirrors.find(table).map(Mirror::sourceId))
                .toList();
        return sources.all().stream()
                .filter(each -> feeding.contains(Optional.of(each.source.id()))
                        || (feeding.contains(Optional.empty())
                                && candidate.test(each.source)
                                && each.part(SourceStore.class).state().reads()))
                .toList();
    }

    /** Publishes what is in the spill now. Under steady load there is always more, so it stops after as many events as there were. */
    private void publishStored(RunningSource running) {
        long left = spill.count(running.source);
        Publisher.Result result;
        do {
            result = running.part(Publisher.class).publish(true);
            left -= result.events();
            if (result.pace() == Decision.Pace.SHORTLY) {
                Signal.sleep(Duration.ofMillis(10));
            }
        } while (result.pace() != Decision.Pace.IDLE && (left > 0 || result.events() == 0));
        if (left > 0
                && !running.part(SourceStore.class).state().publishes()
                && spill.holdsMoreThan(running.source.id(), 0)) {
            running.part(SourceWaits.class).requireSourceRunning();
        }
    }
}
