package dev.freshet.view.storage;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.Polls;
import dev.freshet.postgres.ReplicaIdentities;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import dev.freshet.view.InputStates;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** A publication can be made at any time. Until this has seen it, writes to a keyless table fail and are tried again. */
@Component
@RequiredArgsConstructor
final class PublicationWatch extends Background {
    private final Database database;
    private final ReplicaIdentities identities;
    private final InputStates inputs;
    private final Polls polls;

    @Override
    protected Loop loop() {
        return polls.loop("publications", "EXISTS (SELECT FROM pg_publication)", Duration.ofSeconds(1), () -> {
            look();
            return database.exists("SELECT FROM pg_publication");
        });
    }

    private void look() {
        List<TableName> lacking = identities.lacking();
        Set<TableName> own = lacking.isEmpty() ? Set.of() : inputs.logs().keySet();
        for (TableName table : lacking) {
            try {
                if (own.contains(table)
                        || (table.isInReservedSchema() && !table.schema().equals(TableName.VIEWS))) {
                    database.transaction(() -> identities.giveIfLacking(table));
                }
            } catch (RuntimeException error) {
                if (!SqlErrors.isLockBusy(error)) {
                    throw error;
                }
            }
        }
    }
}
