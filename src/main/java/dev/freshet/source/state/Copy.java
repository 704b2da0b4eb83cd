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
 */
public record Copy(
        @JsonProperty("load") @Nullable String load,
        @JsonProperty("verify") @Nullable Verify verify,
        @JsonProperty("frozen") boolean frozen,
        @JsonProperty("holding") boolean holding,
        @JsonProperty("attempt") long attempt,
        @JsonProperty("run") @Nullable Run run,
        @JsonProperty("trouble") @Nullable Trouble trouble,
        @JsonProperty("verified") @Nullable Verified verified) {
    public static final Copy NONE = new Copy(null, null, false, false, 0, null, null, null);

    public static final String NEWLY_CAPTURED = "The connector did not capture the table until now";

    public enum Verify {
        REPAIR,
        REPORT,
        /** Nobody asked for it. It tells whether the connector captures a table that the source has written, and that no row has come of. */
        PROBE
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

    public boolean isDirect() {
        return run != null && run.direct();
    }

    /** A load that has begun starts over, since the ranges that it has done may be wrong again. */
    public Copy needingLoad(String cause, boolean freeze) {
        return load != null && run == null && !holding
                ? new Copy(load, verify, frozen || freeze, false, attempt, null, trouble, verified)
                : new Copy(cause, verify, frozen || freeze, false, attempt + 1, null, null, verified);
    }

    /** A verify that has begun starts over, so that all of it is later than the request. */
    public Copy needingVerify(Verify wanted) {
        return load != null
                ? new Copy(load, wanted, frozen, holding, attempt, run, trouble, verified)
                : new Copy(null, wanted, false, false, attempt + 1, null, null, verified);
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
                verified);
    }

    /** Before rows are read from the source. */
    public Copy holdingAnew() {
        return new Copy(load, verify, frozen, true, attempt + 1, run, trouble, verified);
    }

    /** The rows that were read are used, or are of no use since DDL has changed the table. The ranges that are done stay right. */
    public Copy released() {
        return holding ? new Copy(load, verify, frozen, false, attempt + 1, run, trouble, verified) : this;
    }

    public Copy with(@Nullable Run further) {
        return new Copy(load, verify, frozen, holding, attempt, further, null, verified);
    }

    public Copy with(Trouble standing) {
        return new Copy(load, verify, frozen, holding, attempt, run, standing, verified);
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
                verified);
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
                        verified == null ? null : new Verified(verified.at(), verified.found(), true))
                : new Copy(
                        null,
                        null,
                        false,
                        false,
                        attempt + 1,
                        null,
                        null,
                        verify == Verify.PROBE
                                ? verified
                                : new Verified(
                                        now.toEpochMilli(), requireNonNull(run).found(), repaired));
    }
}
