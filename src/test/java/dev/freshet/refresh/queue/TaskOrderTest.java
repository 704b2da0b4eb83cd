package dev.freshet.refresh.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TaskOrderTest {
    private static final int A = 1;
    private static final int B = 2;
    private static final int OF_BOTH = 3;
    private static final int OF_A = 4;
    private static final Map<Integer, List<Integer>> READS = Map.of(OF_BOTH, List.of(A, B), OF_A, List.of(A));

    @Test
    void readersOfARunningViewStayInTheQueue() {
        assertThat(TaskOrder.startable(
                        List.of(running(1, A, 5_000), waiting(2, OF_A), waiting(3, OF_BOTH), waiting(4, B)), READS))
                .containsExactly(4L);
    }

    @Test
    void aTaskIsNotOvertakenWhileItsWaitIsShort() {
        assertThat(TaskOrder.startable(List.of(running(1, A, 10), waiting(2, OF_BOTH), waiting(3, B)), READS))
                .isEmpty();
    }

    @Test
    void norAgainByTheOtherSideOnceOneSideHasOvertakenIt() {
        assertThat(TaskOrder.startable(List.of(waiting(2, OF_BOTH), running(3, B, 5_000), waiting(4, A)), READS))
                .isEmpty();
    }

    @Test
    void aPostponedTaskKeepsNobodyWaiting() {
        assertThat(TaskOrder.startable(
                        List.of(
                                new TaskOrder.Open(1, OF_BOTH, null, false),
                                waiting(2, A),
                                waiting(3, OF_A),
                                waiting(4, B)),
                        READS))
                .containsExactly(2L, 4L);
    }

    private static TaskOrder.Open running(long id, int view, long millis) {
        return new TaskOrder.Open(id, view, millis, true);
    }

    private static TaskOrder.Open waiting(long id, int view) {
        return new TaskOrder.Open(id, view, null, true);
    }
}
