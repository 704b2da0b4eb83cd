package dev.freshet.source.order;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Simulated histories. {@code -Dhistories=1000000} makes a long run, and {@code -Dseed} says where it begins. */
class OrderingTest {
    private static final long FIRST = Long.getLong("seed", 0);

    @Test
    void everyPublishedStateIsAPrefixOfTheHistoryAndTheEndIsAllOfIt() {
        assertThat(faults(Simulation.Plant.NONE, Long.getLong("histories", 10_000))
                        .limit(10))
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void aPlantedFaultIsFound(Simulation.Plant plant) {
        assertThat(faults(plant, 10_000).findFirst()).isPresent();
    }

    private static Stream<String> faults(Simulation.Plant plant, long histories) {
        return LongStream.range(FIRST, FIRST + histories)
                .mapToObj(seed -> new Simulation(seed, plant).run().map(fault -> "Seed " + seed + ": " + fault))
                .flatMap(Optional::stream);
    }
}
