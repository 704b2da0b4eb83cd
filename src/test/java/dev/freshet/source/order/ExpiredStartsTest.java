package dev.freshet.source.order;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ExpiredStartsTest {
    private static final int ORDERS = 1;
    private static final int ITEMS = 2;

    private final ExpiredStarts found = ExpiredStarts.NONE.withTopics(List.of("a"), 1_000);

    @Test
    void aFindingConcernsEachMirrorOfItsTopicUntilThatIsSettled() {
        ExpiredStarts starts = found.withSettled(ORDERS);
        assertThat(starts.concerns("a", ORDERS)).isFalse();
        assertThat(starts.concerns("a", ITEMS)).isTrue();
        assertThat(starts.concerns("b", ITEMS)).isFalse();
        assertThat(starts.wasFoundAfter("a", 900)).isTrue();
        assertThat(starts.wasFoundAfter("a", 1_100)).isFalse();
        assertThat(starts.wasFoundAfter("b", 0)).isFalse();
    }

    @Test
    void aLaterFindingConcernsASettledMirrorEvenIfTheClockHasGoneBack() {
        ExpiredStarts starts = found.withSettled(ORDERS).withTopics(List.of("b"), 500);
        assertThat(starts.concerns("b", ORDERS)).isTrue();
        assertThat(starts.concerns("a", ORDERS)).isFalse();
        assertThat(starts.areBefore(700)).isFalse();
        assertThat(starts.lastFoundTopic()).isEqualTo("b");
    }

    @Test
    void nothingIsSettledAheadOfAFinding() {
        assertThat(ExpiredStarts.NONE.withSettled(ORDERS)).isEqualTo(ExpiredStarts.NONE);
    }
}
