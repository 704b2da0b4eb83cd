/**
 * Keeps mirrors as a PostgreSQL source's catalog says: their tables, columns, types and partitions. A reading that fails is stored for the
 * source's report, and tried again. A table that cannot follow holds its own views, and no others.
 */
@NullMarked
package dev.freshet.source.catalog;

import org.jspecify.annotations.NullMarked;
