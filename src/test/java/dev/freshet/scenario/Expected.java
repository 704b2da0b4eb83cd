package dev.freshet.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** Checks that JSON contains other JSON: an object its fields, an array as many elements, a string what follows a tilde. */
public final class Expected {
    private Expected() {}

    public static void within(JsonNode actual, String expected) {
        assertThat(contains(actual, Api.JSON.readTree(expected)))
                .as("%s%nshould contain%n%s", actual, expected)
                .isTrue();
    }

    private static boolean contains(JsonNode actual, JsonNode expected) {
        if (expected.isObject()) {
            return expected.properties().stream()
                    .allMatch(field -> contains(actual.path(field.getKey()), field.getValue()));
        }
        if (expected.isArray()) {
            return actual.isArray()
                    && actual.size() == expected.size()
                    && IntStream.range(0, actual.size()).allMatch(at -> contains(actual.get(at), expected.get(at)));
        }
        if (expected.isString() && expected.asString().startsWith("~")) {
            return (actual.isString() ? actual.asString() : actual.toString())
                    .contains(expected.asString().substring(1));
        }
        return actual.toString().equals(expected.toString());
    }
}
