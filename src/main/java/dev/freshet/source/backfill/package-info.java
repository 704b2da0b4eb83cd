/**
 * Reads rows from a PostgreSQL source: loads, verifies and fetches of missing values. A change that the stream cannot carry halts nothing, but
 * makes a backfill due. A step that fails delays only its own table, with the cause in the report. {@link Superseded} rolls back a step that
 * DDL has overtaken.
 */
@NullMarked
package dev.freshet.source.backfill;

import org.jspecify.annotations.NullMarked;
