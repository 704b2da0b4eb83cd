/** Compares a view with its query. A mismatch is no exception: it is stored as the audit's result, and raises a barrier so that the view is repaired. */
@NullMarked
package dev.freshet.refresh.audit;

import org.jspecify.annotations.NullMarked;
