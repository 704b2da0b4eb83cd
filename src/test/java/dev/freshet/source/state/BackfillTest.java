package dev.freshet.source.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.source.state.BackfillState.Verify;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class BackfillTest {
    @Test
    void aVerifyThatHasBegunRunsToItsEndAndTheRequestsMeanwhileGetOneMore() {
        Backfill running = Backfill.NONE.needingVerify(Verify.REPORT).begun(false, true, 9);

        Backfill asked = running.needingVerify(Verify.REPAIR).needingVerify(Verify.REPORT);

        assertThat(asked.attempt()).isEqualTo(running.attempt());
        assertThat(asked.scan()).isEqualTo(running.scan());
        assertThat(asked.verifiesWhenDone()).isEqualTo(2);
        Backfill next = asked.ended(Instant.EPOCH, false);
        assertThat(next.nextVerifyKind()).isEqualTo(Verify.REPAIR);
        assertThat(next.begun(false, true, 9).ended(Instant.EPOCH, true).isPending())
                .isFalse();
    }
}
