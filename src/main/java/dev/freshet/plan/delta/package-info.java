/**
 * Chooses a delta rule for each operator, and turns a view's unapplied changes into statements. An operator with no rule throws
 * {@code Unsupported}. A statement that meets impossible state raises an error in PostgreSQL, and the task falls back or fails.
 */
@NullMarked
package dev.freshet.plan.delta;

import org.jspecify.annotations.NullMarked;
