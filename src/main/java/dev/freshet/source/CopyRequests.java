package dev.freshet.source;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Signal;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.Copy;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.WantedKeys;
import dev.freshet.source.state.Watches;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** What an operator or a program can ask of a source's connection. Whichever replica watches the source does the work. */
@Component
public final class CopyRequests {
    private static final Duration POLL = Duration.ofMillis(20);

    private final Sources sources;
    private final SourceStates states;
    private final Locks locks;
    private final Mirrors mirrors;
    private final Copies copies;
    private final WantedKeys wantedKeys;
    private final Watches watches;

    CopyRequests(
            Sources sources,
            SourceStates states,
            Locks locks,
            Mirrors mirrors,
            Copies copies,
            WantedKeys wantedKeys,
            Watches watches) {
        this.sources = sources;
        this.states = states;
        this.locks = locks;
        this.mirrors = mirrors;
        this.copies = copies;
        this.wantedKeys = wantedKeys;
        this.watches = watches;
    }

    public void load(String name, TableName table, boolean wait) {
        request(
                connected(name, "load needs the field from, or it"),
                table,
                wait,
                copy -> copy.needingLoad("A load was asked for", false),
                (asked, copy) -> !copy.isPending());
    }

    /** With no table, of all. */
    public void verify(String name, @Nullable TableName table, boolean repair, boolean wait) {
        request(
                connected(name, "verify"),
                table,
                wait,
                copy -> copy.needingVerify(repair ? Copy.Verify.REPAIR : Copy.Verify.REPORT),
                // A mirror that was dropped meanwhile has nothing pending.
                (asked, copy) -> copy.verifies() >= asked.verifiesWhenDone() || !copy.isPending());
    }

    /** Waits until the mirrors among these tables hold all that their sources have committed by now, DDL included. */
    public void awaitNow(Collection<TableName> wanted) {
        Set<Integer> feeding = wanted.stream()
                .flatMap(table -> mirrors.find(table).stream())
                .map(Mirror::sourceId)
                .collect(Collectors.toSet());
        // A table that has been dropped may be about to come back, from any source.
        boolean missing = wanted.stream().anyMatch(table -> mirrors.find(table).isEmpty());
        Map<Source, Long> requests = new LinkedHashMap<>();
        sources.all().stream()
                .map(pipeline -> pipeline.source)
                .filter(source -> feeding.contains(source.id())
                        || (missing && source.isConnected() && states.of(source).reads()))
                .forEach(source -> requests.put(source, watches.ask(connected(source.name(), "upTo"))));
        requests.forEach((source, request) -> {
            awaitLook(source, request);
            for (Mirror mirror : mirrors.ofSource(source.id())) {
                if (wanted.contains(mirror.name())) {
                    long last = wantedKeys.last(mirror.log());
                    await(source, mirror, copy -> !copy.isLoading() && !wantedKeys.anyUpTo(mirror.log(), last));
                }
            }
        });
    }

    /** Waits until the mirrors on demand among these tables are loaded. */
    public void awaitLoads(Collection<TableName> tables) {
        for (Pipeline pipeline : sources.all()) {
            tables.stream()
                    .flatMap(table -> mirrors.find(table).stream())
                    .filter(mirror -> mirror.isOnDemand() && mirror.sourceId() == pipeline.source.id())
                    .forEach(mirror -> await(pipeline.source, mirror, copy -> !copy.isLoading()));
        }
    }

    /** Waits until all that the source has committed by now is published. Loads may still be going on. */
    void awaitStream(Source source) {
        awaitLook(source, watches.ask(source));
    }

    private void request(
            Source source,
            @Nullable TableName table,
            boolean wait,
            UnaryOperator<Copy> change,
            BiPredicate<Copy, Copy> done) {
        if (wait || (table != null && mirrors.find(table).isEmpty())) {
            // The table may be newer than the last reading of the catalog.
            awaitStream(source);
        }
        Map<Mirror, Copy> asked = locks.patiently(() -> {
            mirrors.lockSource(source.id());
            List<Mirror> found = mirrors.ofSource(source.id()).stream()
                    .filter(mirror -> table == null || mirror.name().equals(table))
                    .toList();
            if (table != null && found.isEmpty()) {
                throw new FreshetException(
                        ErrorCode.NOT_FOUND,
                        "The source %s has no table %s. Give the mirror's name; the warnings of GET sources/%1$s say why a table has none."
                                .formatted(source.name(), table));
            }
            Map<Mirror, Copy> changed = new LinkedHashMap<>();
            found.forEach(mirror ->
                    changed.put(mirror, copies.change(mirror, change.andThen(copy -> copy.with(copy.run()))::apply)));
            watches.wake(source);
            return changed;
        });
        if (wait) {
            asked.forEach((mirror, request) -> await(source, mirror, copy -> done.test(request, copy)));
        }
    }

    /** Has the catalog read until the source's mirrors meet a condition. Returns false if they do not within that time. */
    public boolean awaitMirrors(Source source, BooleanSupplier condition, Duration patience) {
        long end = System.nanoTime() + patience.toNanos();
        do {
            long request = watches.ask(source);
            for (Watches.Watch watch = watches.of(source); watch.looked() < request; watch = watches.of(source)) {
                if (System.nanoTime() - end > 0) {
                    return false;
                }
                pause(source, watch.failedAt() >= request ? watch.failure() : null);
            }
        } while (!condition.getAsBoolean());
        return true;
    }

    private void awaitLook(Source source, long request) {
        for (Watches.Watch watch = watches.of(source); watch.looked() < request; watch = watches.of(source)) {
            pause(source, watch.failedAt() >= request ? watch.failure() : null);
        }
    }

    private void await(Source source, Mirror mirror, Predicate<Copy> done) {
        for (Copy copy = copies.of(mirror); !done.test(copy); copy = copies.of(mirror)) {
            Copy.Trouble trouble = copy.trouble();
            pause(
                    source,
                    trouble != null && trouble.failed()
                            ? "A copy of " + mirror.name() + " has failed, and will be tried again. " + trouble.cause()
                            : watches.of(source).failure());
        }
    }

    private void pause(Source source, @Nullable String failure) {
        SourceStates.State state = states.of(source);
        if (!state.reads()) {
            throw new FreshetException(
                    ErrorCode.CONFLICT,
                    "The source %s is %s. Resume it first."
                            .formatted(source.name(), state.halt() == null ? "paused" : "halted"));
        }
        if (failure != null) {
            throw new FreshetException(ErrorCode.UNAVAILABLE, failure);
        }
        Signal.sleep(POLL);
    }

    private Source connected(String name, String what) {
        Source source = sources.named(name).source;
        if (!source.isConnected()) {
            throw new FreshetException(
                    ErrorCode.INVALID_REQUEST,
                    "%s needs a connection to the source. Set freshet.sources.%s.database.url.".formatted(what, name));
        }
        return source;
    }
}
