/**
 * The plain views and the code of a PostgreSQL source: how they are read from its catalog, and made in the views' database. An object that cannot be
 * made is reported to the caller with the cause, and fails only the definitions that need it.
 */
@NullMarked
package dev.freshet.source.code;

import org.jspecify.annotations.NullMarked;
