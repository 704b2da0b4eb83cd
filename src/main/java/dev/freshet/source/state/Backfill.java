package dev.freshet.source.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.mirror.Differences;
import dev.freshet.source.state.BackfillState.Idle;
import dev.freshet.source.state.BackfillState.Load;
import dev.freshet.source.state.BackfillState.LoadDue;
import dev.freshet.source.state.BackfillState.Loading;
import dev.freshet.source.state.BackfillState.Running;
import dev.freshet.source.state.BackfillState.Scan;
import dev.freshet.source.state.BackfillState.Verify;
import dev.freshet.source.state.BackfillState.VerifyDue;
import dev.freshet.source.state.BackfillState.Verifying;
import dev.freshet.source.state.BackfillState.Way;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The backfill of one mirror: its state, and what is queued behind that. It changes only under the source's lock.
 *
 * @param queued the verifies that follow what is due or running now
 * @param buffering whether the publisher buffers the table's changes, for rows that are being read from the source
 * @param attempt grows whenever rows that are being read must not be used
 * @param trouble why it does not go on at the moment
 * @param verified what the last verify found
 * @param verifies how many verifies have ended
 */
public record Backfill(
        BackfillState state,
        List<Verify> queued,
        boolean buffering,
        long attempt,
        @Nullable Trouble trouble,
        @Nullable Verified verified,
        long verifies) {
    public static final Backfill NONE = new Backfill(new Idle(), List.of(), false, 0, null, null, 0);
    public static final String NEWLY_CAPTURED = "The connector did not capture the table until now";

    /** Why a backfill does not go on. {@code failed} tells an error from a wait. */
    public record Trouble(
            @JsonProperty("cause") String cause,
            @JsonProperty("failed") boolean failed) {}

    /** What a verify has found, and whether the mirror has been put right since. */
    public record Verified(
            @JsonProperty("at") long at,
            @JsonProperty("found") Differences found,
            @JsonProperty("repaired") boolean repaired) {}

    /** Returns why the mirror must be loaded, or null if no load is due or running. */
    public @Nullable String loadCause() {
        return state instanceof Load load ? load.cause() : null;
    }

    /** Returns the kind of the verify that is running or comes next, or null if there is none. */
    public @Nullable Verify nextVerifyKind() {
        return allVerifies().stream().findFirst().orElse(null);
    }

    /** Returns how far the table has been read, or null if no load or verify has begun. */
    public @Nullable Scan scan() {
        return state instanceof Running running ? running.scan() : null;
    }

    /** Returns whether a load or a verify is due or running. */
    public boolean isPending() {
        return !(state instanceof Idle);
    }

    /** Returns whether the table or a new column of it is still to be loaded, so that some view may be waiting. */
    public boolean isLoading() {
        return state instanceof Load || nextVerifyKind() == Verify.FILL;
    }

    /** Returns whether the stream's changes are kept from the mirror. */
    public boolean frozen() {
        return state instanceof Load load && load.frozen();
    }

    /** Returns whether a load is writing straight into a mirror that was empty. */
    public boolean isDirect() {
        return state instanceof Loading loading && loading.way() == Way.DIRECT;
    }

    /** Returns what {@link #verifies} will be once every verify that has been asked for has ended. */
    public long verifiesWhenDone() {
        return verifies + allVerifies().size();
    }

    /** Returns the backfill with a load due. One that has begun starts over, since the ranges that it has done may be wrong again. */
    public Backfill needingLoad(String cause, boolean freeze) {
        return state instanceof LoadDue due && !buffering
                ? new Backfill(
                        new LoadDue(due.cause(), due.frozen() || freeze),
                        queued,
                        false,
                        attempt,
                        trouble,
                        verified,
                        verifies)
                : restart(new LoadDue(cause, frozen() || freeze), allVerifies());
    }

    /** Returns the backfill with a new column to fill. Whatever has begun starts over, and a verify that was asked for follows. */
    public Backfill needingFill() {
        if (state instanceof Load load) {
            return needingLoad(load.cause(), false);
        }
        Verify first = nextVerifyKind();
        return restart(
                new VerifyDue(Verify.FILL),
                first == Verify.REPAIR || first == Verify.REPORT ? merged(queued, 0, first) : queued);
    }

    /** Returns the backfill with a verify due. All of that must be later than the request, so it queues behind one that has begun. */
    public Backfill needingVerify(Verify wanted) {
        boolean behindFirst = nextVerifyKind() == Verify.FILL
                || (state instanceof Verifying running && running.kind() != Verify.PROBE);
        if (behindFirst || state instanceof Load) {
            return new Backfill(
                    state,
                    merged(queued, behindFirst && state instanceof Load ? 1 : 0, wanted),
                    buffering,
                    attempt,
                    trouble,
                    verified,
                    verifies);
        }
        return startNext(merged(allVerifies(), 0, wanted));
    }

    /** Returns the backfill once what was due has begun. {@code direct} says that the mirror to be loaded is empty. */
    public Backfill begun(boolean direct, boolean keyed, long estimate) {
        Scan scan = new Scan(null, false, 0, 0, estimate, Differences.NONE);
        BackfillState running = state instanceof Load load
                ? new Loading(
                        load.cause(), direct ? Way.DIRECT : load.frozen() && !keyed ? Way.REPLACE : Way.MERGE, scan)
                : new Verifying(requireNonNull(nextVerifyKind()), scan);
        return new Backfill(running, queued, direct, attempt + 1, trouble, verified, verifies);
    }

    /** Returns the backfill at a new attempt for which the publisher buffers changes, before rows are read from the source. */
    public Backfill bufferingAnew() {
        return new Backfill(state, queued, true, attempt + 1, trouble, verified, verifies);
    }

    /** Returns the backfill with no more changes buffered, since the rows that were read are used or of no use. Finished ranges stay right. */
    public Backfill withoutBuffering() {
        return buffering ? new Backfill(state, queued, false, attempt + 1, trouble, verified, verifies) : this;
    }

    /** Returns the backfill with its scan moved on, if it has one, and with no trouble. */
    public Backfill advanced(UnaryOperator<Scan> step) {
        BackfillState next = state instanceof Loading loading
                ? new Loading(loading.cause(), loading.way(), step.apply(loading.scan()))
                : state instanceof Verifying verifying
                        ? new Verifying(verifying.kind(), step.apply(verifying.scan()))
                        : state;
        return new Backfill(next, queued, buffering, attempt, null, verified, verifies);
    }

    /** Returns the backfill with this reason why it does not go on. */
    public Backfill with(Trouble standing) {
        return new Backfill(state, queued, buffering, attempt, standing, verified, verifies);
    }

    /** Returns the load once the mirror has all rows and the buffered changes, and so takes the stream's changes again. */
    public Backfill thawed(long lastWanted) {
        Loading done = (Loading) state;
        return restart(new Loading(done.cause(), Way.MERGE, done.scan().past(null, 0, lastWanted)), queued);
    }

    /** Returns the backfill with the last verify's findings marked as put right. */
    public Backfill acknowledged() {
        return verified == null
                ? this
                : new Backfill(
                        state,
                        queued,
                        buffering,
                        attempt,
                        trouble,
                        new Verified(verified.at(), verified.found(), true),
                        verifies);
    }

    /** Returns the backfill after its load or verify has ended, with the next queued verify due. A load leaves no known difference. */
    public Backfill ended(Instant now, boolean repaired) {
        if (!(state instanceof Verifying done)) {
            return acknowledged().startNext(queued);
        }
        boolean silent = done.kind() == Verify.PROBE || done.kind() == Verify.FILL;
        Verified found =
                silent ? verified : new Verified(now.toEpochMilli(), done.scan().found(), repaired);
        return new Backfill(state, queued, buffering, attempt, null, found, verifies + 1).startNext(queued);
    }

    /** Returns the verify that is due or running, if any, and then those that are queued. */
    List<Verify> allVerifies() {
        Verify own = state instanceof VerifyDue due
                ? due.kind()
                : state instanceof Verifying running ? running.kind() : null;
        return Stream.concat(Stream.ofNullable(own), queued.stream()).toList();
    }

    /** Returns the backfill with the first of these verifies due and the others queued, or idle if there is none. */
    private Backfill startNext(List<Verify> all) {
        return restart(
                all.isEmpty() ? new Idle() : new VerifyDue(all.get(0)),
                all.stream().skip(1).toList());
    }

    /** Returns the backfill in another state and at a new attempt, so that rows which are being read are not used. */
    private Backfill restart(BackfillState next, List<Verify> following) {
        return new Backfill(next, following, false, attempt + 1, null, verified, verifies);
    }

    /** Puts a request at a place in a queue. It replaces the one that is there, unless that is a repair. */
    private static List<Verify> merged(List<Verify> queue, int place, Verify wanted) {
        List<Verify> merged = new ArrayList<>(queue);
        if (place == merged.size()) {
            merged.add(wanted);
        } else if (merged.get(place) != Verify.REPAIR) {
            merged.set(place, wanted);
        }
        return List.copyOf(merged);
    }
}
