package dev.freshet.source.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.mirror.Differences;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is to be copied of one table from the source, and how far that has come. It changes only under the source's lock.
 *
 * @param load why the mirror cannot be trusted until it is loaded. A load goes before a verify.
 * @param frozen whether the stream's changes are kept from the mirror, as they are until a load begins that must replace all of it
 * @param holding whether the publisher keeps the table's changes, for rows that are being copied
 * @param attempt grows whenever rows that are being copied must not be used
 * @param trouble why it does not go on at the moment
 * @param nextVerify one that was asked for while another ran
 * @param verifies how many have ended
 */
public record Copy(
        @JsonProperty("load") @Nullable String load,
        @JsonProperty("verify") @Nullable Verify verify,
        @JsonProperty("frozen") boolean frozen,
        @JsonProperty("holding") boolean holding,
        @JsonProperty("attempt") long attempt,
        @JsonProperty("run") @Nullable Run run,
        @JsonProperty("trouble") @Nullable Trouble trouble,
        @JsonProperty("verified") @Nullable Verified verified,
        @JsonProperty("nextVerify") @Nullable Verify nextVerify,
        @JsonProperty("verifies") long verifies) {
    public static final Copy NONE = new Copy(null, null, false, false, 0, null, null, null, null, 0);

    public static final String NEWLY_CAPTURED = "The connector did not capture the table until now";

    public enum Verify {
        REPAIR,
        REPORT,
        /** Nobody asked for it. It tells whether the connector captures a table that the source has written, and that no row has come of. */
        PROBE,
        /** It brings the values of a column that has just been added. The other columns stay right meanwhile, so the differences are no findings. */
        FILL
    }

    /**
     * A load or a verify that has begun.
     *
     * @param direct whether rows go straight into a mirror that was empty. The stream's changes are all held, and applied at the end.
     * @param after the last key that is done
     * @param scanned whether every range is done
     * @param lastWanted the last of the wanted keys that the ranges have left; the run ends once it is copied
     */
    public record Run(
            @JsonProperty("direct") boolean direct,
            @JsonProperty("after") @Nullable List<String> after,
            @JsonProperty("scanned") boolean scanned,
            @JsonProperty("lastWanted") long lastWanted,
            @JsonProperty("rows") long rows,
            @JsonProperty("estimate") long estimate,
            @JsonProperty("found") Differences found) {
        /** With no last key, the range was the last. */
        public Run past(@Nullable List<String> last, long copied, long wanted) {
            return new Run(direct, last, last == null, wanted, rows + copied, estimate, found);
        }

        public Run plus(Differences more) {
            return new Run(direct, after, scanned, lastWanted, rows, estimate, found.plus(more));
        }
    }

    /** {@code failed} tells an error from a wait. */
    public record Trouble(
            @JsonProperty("cause") String cause,
            @JsonProperty("failed") boolean failed) {}

    public record Verified(
            @JsonProperty("at") long at,
            @JsonProperty("found") Differences found,
            @JsonProperty("repaired") boolean repaired) {}

    public boolean isPending() {
        return load != null || verify != null;
    }

    /** Whether some view may be waiting for it. */
    public boolean isLoading() {
        return load != null || verify == Verify.FILL;
    }

    /** Whatever has begun starts over, since the ranges that it has done lack the column. A verify that was asked for follows. */
    public Copy needingFill() {
        Verify following =
                verify == Verify.REPAIR || verify == Verify.REPORT ? stronger(nextVerify, verify) : nextVerify;
        return load != null
                ? needingLoad(load, false)
                : new Copy(null, Verify.FILL, false, false, attempt + 1, null, null, verified, following, verifies);
    }

    public boolean isDirect() {
        return run != null && run.direct();
    }

    /** A load that has begun starts over, since the ranges that it has done may be wrong again. */
    public Copy needingLoad(String cause, boolean freeze) {
        return load != null && run == null && !holding
                ? new Copy(
                        load, verify, frozen || freeze, false, attempt, null, trouble, verified, nextVerify, verifies)
                : new Copy(
                        cause,
                        verify,
                        frozen || freeze,
                        false,
                        attempt + 1,
                        null,
                        null,
                        verified,
                        nextVerify,
                        verifies);
    }

    /** All of the verify must be later than the request. So one that has begun goes on to its end, and another follows it. */
    public Copy needingVerify(Verify wanted) {
        if (isVerifying()) {
            return new Copy(
                    load,
                    verify,
                    frozen,
                    holding,
                    attempt,
                    run,
                    trouble,
                    verified,
                    stronger(nextVerify, wanted),
                    verifies);
        }
        return load != null
                ? new Copy(
                        load,
                        stronger(verify, wanted),
                        frozen,
                        holding,
                        attempt,
                        run,
                        trouble,
                        verified,
                        nextVerify,
                        verifies)
                : new Copy(
                        null,
                        stronger(verify, wanted),
                        false,
                        false,
                        attempt + 1,
                        null,
                        null,
                        verified,
                        nextVerify,
                        verifies);
    }

    /** What {@link #verifies} will be once the last verify that was asked for has ended. */
    public long verifiesWhenDone() {
        return verifies + (verify == null ? 0 : 1) + (nextVerify == null ? 0 : 1);
    }

    private boolean isVerifying() {
        return verify == Verify.FILL || (load == null && run != null && verify != Verify.PROBE);
    }

    private static Verify stronger(@Nullable Verify waiting, Verify wanted) {
        return waiting == Verify.REPAIR ? waiting : wanted;
    }

    /** A mirror with no key stays frozen: it is replaced all at once, and a change that it refuses would start the load over. */
    public Copy begun(boolean direct, boolean keyed, long estimate) {
        return new Copy(
                load,
                verify,
                direct || (frozen && !keyed),
                direct,
                attempt + 1,
                new Run(direct, null, false, 0, 0, estimate, Differences.NONE),
                trouble,
                verified,
                nextVerify,
                verifies);
    }

    /** Before rows are read from the source. */
    public Copy holdingAnew() {
        return new Copy(load, verify, frozen, true, attempt + 1, run, trouble, verified, nextVerify, verifies);
    }

    /** The rows that were read are used, or are of no use since DDL has changed the table. The ranges that are done stay right. */
    public Copy released() {
        return holding
                ? new Copy(load, verify, frozen, false, attempt + 1, run, trouble, verified, nextVerify, verifies)
                : this;
    }

    public Copy with(@Nullable Run further) {
        return new Copy(load, verify, frozen, holding, attempt, further, null, verified, nextVerify, verifies);
    }

    public Copy with(Trouble standing) {
        return new Copy(load, verify, frozen, holding, attempt, run, standing, verified, nextVerify, verifies);
    }

    /** The mirror has all of the copy, and the changes that were held. */
    public Copy thawed(long lastWanted) {
        Run done = requireNonNull(run);
        return new Copy(
                load,
                verify,
                false,
                false,
                attempt + 1,
                new Run(false, null, true, lastWanted, done.rows(), done.estimate(), done.found()),
                null,
                verified,
                nextVerify,
                verifies);
    }

    /** Somebody vouches for the rows that the last verify found to differ. */
    public Copy acknowledged() {
        return verified == null
                ? this
                : new Copy(
                        load,
                        verify,
                        frozen,
                        holding,
                        attempt,
                        run,
                        trouble,
                        new Verified(verified.at(), verified.found(), true),
                        nextVerify,
                        verifies);
    }

    /** {@code repaired} is for a verify. A load leaves no known difference. */
    public Copy ended(Instant now, boolean repaired) {
        return load != null
                ? new Copy(
                        null,
                        verify,
                        false,
                        false,
                        attempt + 1,
                        null,
                        null,
                        verified == null ? null : new Verified(verified.at(), verified.found(), true),
                        nextVerify,
                        verifies)
                : new Copy(
                        null,
                        nextVerify,
                        false,
                        false,
                        attempt + 1,
                        null,
                        null,
                        verify == Verify.PROBE || verify == Verify.FILL
                                ? verified
                                : new Verified(
                                        now.toEpochMilli(), requireNonNull(run).found(), repaired),
                        null,
                        verifies + 1);
    }
}
