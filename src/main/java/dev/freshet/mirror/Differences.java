package dev.freshet.mirror;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.stream.Stream;

/**
 * How a mirror differs from the source.
 *
 * @param missing rows that only the source has
 * @param extra rows that only the mirror has. A row of a keyless table that differs counts as missing and as extra.
 * @param changed keys whose rows differ
 * @param examples a few of the keys
 */
public record Differences(
        @JsonProperty("missing") long missing,
        @JsonProperty("extra") long extra,
        @JsonProperty("changed") long changed,
        @JsonProperty("examples") List<String> examples) {
    public static final Differences NONE = new Differences(0, 0, 0, List.of());

    public static final int EXAMPLES = 5;

    public long total() {
        return missing + extra + changed;
    }

    public Differences plus(Differences more) {
        return new Differences(
                missing + more.missing,
                extra + more.extra,
                changed + more.changed,
                Stream.concat(examples.stream(), more.examples.stream())
                        .limit(EXAMPLES)
                        .toList());
    }
}
