package dev.freshet.source.order;

import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.kafka.order.Ordering;
import dev.freshet.source.kafka.order.PollPlacement;
import dev.freshet.source.slot.order.CommitOrder;
import java.util.List;
import java.util.Optional;

/** Lets the simulator ask a slot's order what it asks those of Kafka. */
final class SlotOrdering implements Ordering {
    @Override
    public void place(List<Received> events, PollPlacement placement) {
        throw new UnsupportedOperationException("The simulated slot places its own batches");
    }

    @Override
    public Decision decide(Progress progress, Facts facts, Decision.Scope scope) {
        return CommitOrder.decide(progress, facts, scope);
    }

    @Override
    public Optional<String> waitingFor(Progress progress, Facts facts) {
        return CommitOrder.waitingFor(facts);
    }

    @Override
    public boolean awaits(KafkaPartition partition, Progress progress, Facts facts) {
        return facts.firstTurn().isEmpty();
    }
}
