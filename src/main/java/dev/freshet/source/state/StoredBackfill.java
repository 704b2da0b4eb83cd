package dev.freshet.source.state;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.mirror.Differences;
import dev.freshet.source.state.BackfillState.Idle;
import dev.freshet.source.state.BackfillState.LoadDue;
import dev.freshet.source.state.BackfillState.Loading;
import dev.freshet.source.state.BackfillState.Scan;
import dev.freshet.source.state.BackfillState.Verify;
import dev.freshet.source.state.BackfillState.VerifyDue;
import dev.freshet.source.state.BackfillState.Verifying;
import dev.freshet.source.state.BackfillState.Way;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The document in which a {@link Backfill} is stored. Its fields are a released format. */
record StoredBackfill(
        @JsonProperty("load") @Nullable String load,
        @JsonProperty("verify") @Nullable Verify verify,
        @JsonProperty("frozen") boolean frozen,
        @JsonProperty("holding") boolean holding,
        @JsonProperty("attempt") long attempt,
        @JsonProperty("run") @Nullable Run run,
        @JsonProperty("trouble") Backfill.@Nullable Trouble trouble,
        @JsonProperty("verified") Backfill.@Nullable Verified verified,
        @JsonProperty("nextVerify") @Nullable Verify nextVerify,
        @JsonProperty("verifies") long verifies) {
    record Run(
            @JsonProperty("direct") boolean direct,
            @JsonProperty("after") @Nullable List<String> after,
            @JsonProperty("scanned") boolean scanned,
            @JsonProperty("lastWanted") long lastWanted,
            @JsonProperty("rows") long rows,
            @JsonProperty("estimate") long estimate,
            @JsonProperty("found") Differences found) {}

    /** Converts a backfill to its stored form. */
    static StoredBackfill of(Backfill backfill) {
        Scan scan = backfill.scan();
        Run run = scan == null
                ? null
                : new Run(
                        backfill.isDirect(),
                        scan.after(),
                        scan.scanned(),
                        scan.lastWanted(),
                        scan.rows(),
                        scan.estimate(),
                        scan.found());
        Verify second = backfill.allVerifies().stream().skip(1).findFirst().orElse(null);
        return new StoredBackfill(
                backfill.loadCause(),
                backfill.nextVerifyKind(),
                backfill.frozen(),
                backfill.buffering(),
                backfill.attempt(),
                run,
                backfill.trouble(),
                backfill.verified(),
                second,
                backfill.verifies());
    }

    /** Converts the stored form back to a backfill. */
    Backfill toBackfill() {
        Scan scan = run == null
                ? null
                : new Scan(run.after(), run.scanned(), run.lastWanted(), run.rows(), run.estimate(), run.found());
        BackfillState state = new Idle();
        if (load != null) {
            Way way = run != null && run.direct() ? Way.DIRECT : frozen ? Way.REPLACE : Way.MERGE;
            state = scan == null ? new LoadDue(load, frozen) : new Loading(load, way, scan);
        } else if (verify != null) {
            state = scan == null ? new VerifyDue(verify) : new Verifying(verify, scan);
        }
        List<Verify> queued = Stream.of(load == null ? null : verify, nextVerify)
                .filter(Objects::nonNull)
                .toList();
        return new Backfill(state, queued, holding, attempt, trouble, verified, verifies);
    }
}
