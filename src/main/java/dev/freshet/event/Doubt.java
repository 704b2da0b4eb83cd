package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/** A reason why a mirror may differ from its table at the source. Its sentence is made when it is shown, and is never stored or compared. */
public record Doubt(
        @JsonProperty("code") DoubtCode code,
        @JsonProperty("arguments") List<String> arguments) {
    public String argument(int number) {
        return arguments.get(number);
    }

    /** For a column's doubt, these are the words that follow the column's name. */
    public String sentence() {
        return code.sentence(arguments);
    }
}
