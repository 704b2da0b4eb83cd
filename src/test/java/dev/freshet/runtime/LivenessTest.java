package dev.freshet.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Wait;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.boot.availability.LivenessState;

class LivenessTest {
    @Test
    void aLoopThatMeetsAnErrorFailsTheProbeAndSaysWhy() {
        List<Object> events = new CopyOnWriteArrayList<>();
        Loop loop = Loop.every("test", Duration.ofMinutes(1), () -> {
                    throw new OutOfMemoryError("as a test");
                })
                .start(new Liveness(events::add));
        Wait.asserted(() -> assertThat(loop.failure()).isEqualTo("as a test"));
        Loop.stop(List.of(loop), Duration.ofSeconds(5));
        assertThat(events).first().extracting("state").isEqualTo(LivenessState.BROKEN);
    }
}
