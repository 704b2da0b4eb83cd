/**
 * The connection to a PostgreSQL source, and what it reads of the catalog. Every error of that database becomes {@code UNAVAILABLE}, with a
 * message that says that it is the source's.
 */
@NullMarked
package dev.freshet.source.connection;

import org.jspecify.annotations.NullMarked;
