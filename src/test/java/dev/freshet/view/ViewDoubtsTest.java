package dev.freshet.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableDoubt;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.rig.Service;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Which doubts hold which views. */
class ViewDoubtsTest {
    private static final TableName TABLE = new TableName("shop", "t");

    private final Map<String, View> views = new HashMap<>();

    @Test
    void aViewIsHeldOnlyForWhatItsQueryUses() {
        View shows = view("shows", "{}", input(TABLE, "mood", "", ""));
        View groups = view("groups", "{}", input(TABLE, "mood", "mood", ""));
        View sorts = view("sorts", "{}", input(TABLE, "mood", "mood", "mood"));
        View other = view("other", "{}", input(TABLE, "id", "id", "id"));

        assertThat(held("mood", DoubtCode.SORTS_OTHERWISE.of(""))).containsExactly(sorts);
        assertThat(held("mood", DoubtCode.COMPARES_OTHERWISE.of(""))).containsExactly(groups, sorts);
        assertThat(held("mood", DoubtCode.NOT_SENT.of())).containsExactly(shows, groups, sorts);
        assertThat(held(null, DoubtCode.CHANGE_DISAGREED.of())).containsExactly(shows, groups, sorts, other);
        assertThat(held(null, DoubtCode.DATABASE_ORDER.of(""))).isEmpty();
        assertThat(held(null, DoubtCode.SOURCE_MARKS_NO_TRANSACTIONS.of("shop")))
                .isEmpty();
    }

    @Test
    void allowInexactLiftsOnlyAHoldThatWouldNotPass() {
        View lenient = view("lenient", "{allow-inexact: true}", input(TABLE, "id", "", ""));

        assertThat(held(null, DoubtCode.CHANGE_DISAGREED.of())).isEmpty();
        assertThat(held(null, DoubtCode.LOADING.of(""))).containsExactly(lenient);
    }

    @Test
    void aViewOnAViewIsHeldWithItAndForWhatItDoesWithItsValues() {
        View below = view("below", "{}", input(TABLE, "mood", "", ""));
        View above = view("above", "{}", input(below.table(), "mood", "mood", "mood"));

        assertThat(held("mood", DoubtCode.NOT_SENT.of())).containsExactly(below, above);
        assertThat(held("mood", DoubtCode.SORTS_OTHERWISE.of(""))).containsExactly(above);
    }

    @Test
    void aViewThatWouldMixAPausedViewsRowsWithNewerOnesIsHeld() {
        View paused = view("paused", "{}", input(TABLE, "id", "", ""));
        View alone = view("alone", "{}", input(paused.table(), "id", "", ""));
        View mixed = view("mixed", "{}", input(paused.table(), "id", "", ""), input(TABLE, "id", "", ""));
        ViewDoubts doubts = new ViewDoubts(views, Map.of(), Map.of(), Set.of(paused.id()), Set.of(paused.id()));

        assertThat(doubts.holding(alone)).isEmpty();
        assertThat(doubts.holding(mixed)).extracting(TableDoubt::code).containsExactly(DoubtCode.UPSTREAM_PAUSED);
    }

    private List<View> held(String column, Doubt doubt) {
        ViewDoubts doubts = new ViewDoubts(
                views, Map.of(TABLE, List.of(new TableDoubt(TABLE, column, doubt))), Map.of(), Set.of(), Set.of());
        return views.values().stream()
                .filter(view -> !doubts.holding(view).isEmpty())
                .sorted(Comparator.comparing(View::id))
                .toList();
    }

    private View view(String name, String options, Revision.Input... inputs) {
        Revision revision = new Revision(
                Service.options(options.replace("{", "{query: q, ")),
                "",
                List.of(inputs),
                Map.of(),
                Set.of(),
                List.of(),
                null,
                List.of());
        views.put(name, new View(views.size(), name, new ChangeLog(0), revision, null, null, false, 0, null));
        return views.get(name);
    }

    private static Revision.Input input(TableName table, String used, String compared, String sorted) {
        return new Revision.Input(
                table, null, List.of(used), false, List.of(compared), List.of(sorted), Map.of(used, List.of(used)));
    }
}
