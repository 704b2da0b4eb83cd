package dev.freshet.source.order;

import dev.freshet.postgres.TableName;

/** A warning for a table's views. Some hold only where the table has no key, since a keyed table takes a row twice with no harm. */
public record Doubt(TableName table, String warning, boolean onlyIfKeyless) {}
