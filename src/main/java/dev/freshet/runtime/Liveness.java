package dev.freshet.runtime;

import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.LivenessState;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.event.EventListener;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.stereotype.Component;

/** After an Error, such as a full heap, nobody knows what state the process is in. It fails its liveness probe, to be restarted. */
@Component
@Slf4j
@RequiredArgsConstructor
public final class Liveness {
    private final ApplicationEventPublisher events;

    public void fail(String what, @Nullable Throwable error) {
        AvailabilityChangeEvent.publish(events, this, LivenessState.BROKEN);
        log.error("{} met an Error. The process needs a restart, and fails its liveness probe.", what, error);
    }

    /** A Kafka listener's container stops itself after an Error. */
    @EventListener
    public void consumerStopped(ConsumerStoppedEvent event) {
        if (event.getReason() == ConsumerStoppedEvent.Reason.ERROR) {
            fail("A Kafka listener", null);
        }
    }
}
