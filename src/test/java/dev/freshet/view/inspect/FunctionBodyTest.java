package dev.freshet.view.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FunctionBodyTest {
    @Test
    void callsAreFoundWithTheNumbersOfTheirArguments() {
        assertThat(FunctionBody.of("BEGIN RETURN s.F(g(), ARRAY[1, 2], h(1)) || 'now is no call()'; END")
                        .calls())
                .containsExactly(
                        new FunctionBody.Call("f", 3), new FunctionBody.Call("g", 0), new FunctionBody.Call("h", 1));
    }

    @Test
    void theClockAndTheSessionAreFoundAsWordsAndAsStrings() {
        assertThat(Stream.of(
                                "SELECT current_date - $1",
                                "SELECT 'Today'::date",
                                "RETURN session_user",
                                "SELECT r.user, 'nowhere'")
                        .map(body -> FunctionBody.of(body).readsSession()))
                .containsExactly("current_date", "'Today'", "session_user", null);
    }

    @Test
    void aBodyThatRunsOtherStatementsCannotBeChecked() {
        assertThat(Stream.of(
                                "BEGIN EXECUTE q INTO n; END",
                                "INSERT INTO t VALUES (1)",
                                "SELECT open - close FROM p FETCH FIRST 1 ROW ONLY")
                        .map(body -> FunctionBody.of(body).dynamic()))
                .containsExactly(true, true, false);
    }
}
