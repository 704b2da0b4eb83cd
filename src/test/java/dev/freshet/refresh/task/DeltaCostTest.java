package dev.freshet.refresh.task;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.view.storage.Baseline;
import org.junit.jupiter.api.Test;

class DeltaCostTest {
    @Test
    void aSmallDeltaIsTakenWhateverWasMeasured() {
        DeltaCost small = new DeltaCost(9_000, 10_000, true, new Baseline.Costs(1.0, 1.0, 50.0));
        assertThat(small.isTooLarge(() -> 1_000)).isFalse();
        assertThat(small.afterDelta(5_000).millisPerChange()).isEqualTo(50);
    }

    @Test
    void oneSlowDeltaTeachesItToRecompute() {
        Baseline.Costs built = new Baseline.Costs(4_000.0, null, null);
        DeltaCost first = new DeltaCost(50_000, 5_000_000, false, built);
        assertThat(first.isTooLarge(() -> 1_000)).isFalse();
        Baseline.Costs learnt = first.afterDelta(5_000);
        assertThat(new DeltaCost(50_000, 5_000_000, false, learnt).isTooLarge(() -> 1_000))
                .isTrue();
    }

    @Test
    void aRecomputationThatProvesSlowerSendsItBackToTheDelta() {
        assertThat(new DeltaCost(50_000, 100_000, true, new Baseline.Costs(4_000.0, 3_500.0, 0.05))
                        .isTooLarge(() -> 1_000))
                .isFalse();
    }
}
