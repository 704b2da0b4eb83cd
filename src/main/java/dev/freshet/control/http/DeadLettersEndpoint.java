package dev.freshet.control.http;

import dev.freshet.source.report.SourceReports;
import dev.freshet.source.state.DeadLetters;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.stereotype.Component;

/** {@code /actuator/deadletters} */
@Component
@Endpoint(id = "deadletters")
@RequiredArgsConstructor
class DeadLettersEndpoint {
    record Listing(List<DeadLetters.Letter> deadLetters) {}

    private final SourceReports reports;

    /** Newest first; {@code before} is the last id of the page before. */
    @ReadOperation
    public Listing list(@Selector String source, @Nullable Long before) {
        return new Listing(reports.deadLetters(source, before));
    }
}
