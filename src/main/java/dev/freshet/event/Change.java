package dev.freshet.event;

import dev.freshet.postgres.sql.TableName;

/** One thing that happened to one table at the source. */
public sealed interface Change permits RowChange, TableChange {
    TableName table();
}
