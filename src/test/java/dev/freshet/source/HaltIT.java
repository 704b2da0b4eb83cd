package dev.freshet.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.ErrorCode;
import dev.freshet.rig.Feed;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import org.junit.jupiter.api.Test;

class HaltIT {
    @Test
    void aReplicaThatWakesUpCannotHaltAtARecordThatHasBeenSkipped() {
        try (Feed feed = Feed.of("freshet-json")) {
            feed.send("nonsense");
            feed.halted();
            feed.api.act(feed.name, "skip");
            Source source = feed.service.bean(Sources.class).named(feed.name).source;
            SourceStates states = feed.service.bean(SourceStates.class);

            states.halt(
                    source,
                    new Halt(
                            ErrorCode.BAD_RECORD,
                            "As it was seen before the freeze",
                            new KafkaPlace(feed.name, 0, 0),
                            null,
                            false));
            assertThat(states.of(source).halt()).isNull();
            states.halt(
                    source,
                    new Halt(ErrorCode.BAD_RECORD, "The next one", new KafkaPlace(feed.name, 0, 1), null, false));
            assertThat(feed.halted()).contains("The next one");
        }
    }
}
