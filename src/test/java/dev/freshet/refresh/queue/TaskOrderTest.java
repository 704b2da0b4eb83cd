package dev.freshet.refresh.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TaskOrderTest {
    private static final int A = 1;
    private static final int B = 2;
    private static final int OF_BOTH = 3;
    private static final int OF_A = 4;
    private static final Map<Integer, List<Integer>> READS = Map.of(OF_BOTH, List.of(A, B), OF_A, List.of(A));
    private static final int WORKERS = 2;

    private final TaskOrder order = new TaskOrder(WORKERS);

    @Test
    void readersOfARunningViewStayInTheQueue() {
        assertThat(startable(List.of(running(1, A, 5_000), waiting(2, OF_A), waiting(3, OF_BOTH), waiting(4, B))))
                .containsExactly(4L);
    }

    @Test
    void aTaskIsNotOvertakenWhileItsWaitIsShort() {
        assertThat(startable(List.of(running(1, A, 10), waiting(2, OF_BOTH), waiting(3, B))))
                .isEmpty();
    }

    @Test
    void norAgainByTheOtherSideOnceOneSideHasOvertakenIt() {
        assertThat(startable(List.of(waiting(2, OF_BOTH), running(3, B, 5_000), waiting(4, A))))
                .isEmpty();
    }

    @Test
    void aPostponedTaskKeepsNobodyWaiting() {
        assertThat(startable(List.of(
                        new TaskOrder.Open(1, OF_BOTH, 0, false, null, false),
                        waiting(2, A),
                        waiting(3, OF_A),
                        waiting(4, B))))
                .containsExactly(2L, 4L);
    }

    @Test
    void aViewOfAnotherTableDoesNotWaitForTheManyViewsOfABusyOne() {
        List<TaskOrder.Open> open = new ArrayList<>();
        IntStream.range(100, 400).forEach(view -> open.add(inLane(view, 1)));
        open.add(inLane(400, 2));
        open.add(inLane(401, 2));
        open.add(inLane(402, 3));
        List<Long> started = new ArrayList<>();
        while (started.size() < 7) {
            TaskOrder.Open next =
                    order.candidates(new TaskOrder.Queue(open, READS), 0, 0).get(0);
            order.started(next);
            open.remove(next);
            started.add(next.id());
        }
        assertThat(started).containsExactly(100L, 400L, 402L, 101L, 401L, 102L, 103L);
    }

    @Test
    void theSpareWorkerStartsOnlyWhileAllOthersAreSlow() {
        assertThat(order.hasRoom(List.of(10L))).isTrue();
        assertThat(order.hasRoom(List.of(5_000L, 10L))).isFalse();
        assertThat(order.hasRoom(List.of(5_000L, 5_000L))).isTrue();
        assertThat(order.hasRoom(List.of(5_000L, 5_000L, 5_000L))).isFalse();
        assertThat(new TaskOrder(0).hasRoom(List.of()))
                .as("a replica with no workers")
                .isFalse();
    }

    @Test
    void onlyASlowTaskOfTheSpareWorkerGivesWay() {
        assertThat(order.isSpareHeldUp(List.of(5_000L, 5_000L))).isFalse();
        assertThat(order.isSpareHeldUp(List.of(5_000L, 5_000L, 10L))).isFalse();
        assertThat(order.isSpareHeldUp(List.of(5_000L, 5_000L, 2_000L))).isTrue();
    }

    @Test
    void theSpareWorkerTakesABuildLast() {
        List<TaskOrder.Open> open = List.of(new TaskOrder.Open(1, A, 0, true, null, true), waiting(2, B));
        assertThat(candidates(open, WORKERS - 1, 0)).containsExactly(1L, 2L);
        assertThat(candidates(open, WORKERS, 0)).containsExactly(2L, 1L);
    }

    @Test
    void aViewThatGaveWayKeepsOffTheSpareWorkerForLongerEachTime() {
        List<TaskOrder.Open> open = List.of(waiting(1, A));
        order.gaveWay(A, 0);
        assertThat(candidates(open, WORKERS, 9_000)).isEmpty();
        assertThat(candidates(open, WORKERS - 1, 9_000)).containsExactly(1L);
        assertThat(candidates(open, WORKERS, 10_000)).containsExactly(1L);
        order.gaveWay(A, 11_000);
        assertThat(candidates(open, WORKERS, 30_000)).isEmpty();
        order.ended(A);
        assertThat(candidates(open, WORKERS, 30_000)).containsExactly(1L);
    }

    private List<Long> startable(List<TaskOrder.Open> open) {
        return candidates(open, 0, 0);
    }

    private List<Long> candidates(List<TaskOrder.Open> open, int running, long nowMillis) {
        return order.candidates(new TaskOrder.Queue(open, READS), running, nowMillis).stream()
                .map(TaskOrder.Open::id)
                .toList();
    }

    private static TaskOrder.Open running(long id, int view, long millis) {
        return new TaskOrder.Open(id, view, 0, false, millis, true);
    }

    private static TaskOrder.Open waiting(long id, int view) {
        return new TaskOrder.Open(id, view, 0, false, null, true);
    }

    private static TaskOrder.Open inLane(int view, int lane) {
        return new TaskOrder.Open(view, view, lane, false, null, true);
    }
}
