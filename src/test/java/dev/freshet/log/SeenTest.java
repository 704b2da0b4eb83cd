package dev.freshet.log;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SeenTest {
    @Test
    void whatBothHaveSeenLeavesOutWhatEitherWasWaitingFor() {
        Seen both = Seen.parse("10:20:10,14").and(Seen.parse("12:30:12,14,25"));

        assertThat(both).isEqualTo(new Seen(20, List.of(10L, 12L, 14L)));
        assertThat(both.floor()).isEqualTo(10);
    }

    @Test
    void withNothingRunningTheFloorIsTheEnd() {
        assertThat(Seen.parse("7:7:").floor()).isEqualTo(7);
    }
}
