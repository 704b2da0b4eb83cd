/**
 * Connections to the views' database: statements, transactions, locks, migrations and stored documents. Errors pass through as Spring's
 * unchecked exceptions, and {@link SqlErrors} tells callers whether one is permanent, a busy lock or a lost connection.
 */
@NullMarked
package dev.freshet.postgres;

import org.jspecify.annotations.NullMarked;
