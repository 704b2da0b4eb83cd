package dev.freshet.refresh.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Clock;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.Test;

class QuickTasksTest {
    private static final int VIEW = 7;

    private final QuickTasks quick = new QuickTasks(Clock.systemUTC());

    @Test
    void aRestUnderABacklogEndsWithTheLastSourceThatIsBehind() {
        quick.noteBacklog(1, true);
        quick.noteBacklog(2, true);
        quick.restDuringBacklog(VIEW, Set.of(1, 2), Duration.ofHours(1));
        quick.noteBacklog(1, false);
        assertThat(isBusyAtTheNextLook(VIEW)).isTrue();
        assertThat(isBusyAtTheNextLook(VIEW + 1)).isFalse();
        assertThat(quick.noteBacklog(2, false)).isTrue();
        assertThat(isBusyAtTheNextLook(VIEW)).isFalse();
    }

    @Test
    void aViewDoesNotRestForTheBacklogOfASourceThatItDoesNotRead() {
        quick.noteBacklog(2, true);
        quick.restDuringBacklog(VIEW, Set.of(1), Duration.ofHours(1));
        assertThat(isBusyAtTheNextLook(VIEW)).isFalse();
        assertThat(quick.untilARestEnds()).isEmpty();
    }

    private boolean isBusyAtTheNextLook(int viewId) {
        quick.beginLook();
        return quick.isBusy(viewId);
    }
}
