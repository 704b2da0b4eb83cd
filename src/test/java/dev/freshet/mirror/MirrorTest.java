package dev.freshet.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableDefinition;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import org.junit.jupiter.api.Test;

class MirrorTest {
    @Test
    void aMirrorThatTakesRowsGetsTheDoubtsAboutThem() {
        Doubt expired = DoubtCode.START_EXPIRED.of("orders");
        Mirror taker = mirror(null, DoubtCode.DIFFERS.of(1)).withDoubtsOf(mirror(DoubtCode.APPEARED.of(), expired));
        assertThat(taker.doubts()).containsExactly(DoubtCode.DIFFERS.of(1), expired);
        assertThat(taker.columns().get(0).doubt()).isEqualTo(DoubtCode.APPEARED.of());
    }

    @Test
    void itGetsNoDoubtThatIsAboutTheOtherTableAlone() {
        Mirror giver = mirror(DoubtCode.COLUMN_LOADING.of(), DoubtCode.NO_ROW_YET.of(), DoubtCode.CASCADES.of());
        assertThat(mirror(null).withDoubtsOf(giver)).isEqualTo(mirror(null));
    }

    private static Mirror mirror(Doubt ofColumn, Doubt... ofTable) {
        TableDefinition definition =
                new TableDefinition(List.of(new ColumnDefinition("n", "integer").doubted(ofColumn)), List.of(), null);
        return new Mirror(
                new ChangeLog(1),
                1,
                new TableName("shop", "t"),
                definition,
                List.of(),
                true,
                null,
                null,
                List.of(ofTable),
                null);
    }
}
