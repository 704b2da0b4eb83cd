/**
 * The events that are stored and not yet published, and what is known of their transactions. They are written and deleted in their callers'
 * transactions, so a failure is undone by the rollback alone.
 */
@NullMarked
package dev.freshet.source.spill;

import org.jspecify.annotations.NullMarked;
