package dev.freshet.refresh.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Clock;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.Test;

class InMemoryTasksTest {
    private static final int VIEW = 7;

    private final InMemoryTasks inMemory = new InMemoryTasks(Clock.systemUTC());

    @Test
    void aRestUnderABacklogEndsWithTheLastSourceThatIsBehind() {
        inMemory.noteBacklog(1, true);
        inMemory.noteBacklog(2, true);
        inMemory.restDuringBacklog(VIEW, Set.of(1, 2), Duration.ofHours(1));
        inMemory.noteBacklog(1, false);
        assertThat(isBusyAtTheNextLook(VIEW)).isTrue();
        assertThat(isBusyAtTheNextLook(VIEW + 1)).isFalse();
        assertThat(inMemory.noteBacklog(2, false)).isTrue();
        assertThat(isBusyAtTheNextLook(VIEW)).isFalse();
    }

    @Test
    void aViewDoesNotRestForTheBacklogOfASourceThatItDoesNotRead() {
        inMemory.noteBacklog(2, true);
        inMemory.restDuringBacklog(VIEW, Set.of(1), Duration.ofHours(1));
        assertThat(isBusyAtTheNextLook(VIEW)).isFalse();
        assertThat(inMemory.untilARestEnds()).isEmpty();
    }

    private boolean isBusyAtTheNextLook(int viewId) {
        inMemory.beginLook();
        return inMemory.isBusy(viewId);
    }
}
