/**
 * Keeps views up to date, by tasks. A task is one transaction, so whatever ends it early changes nothing. {@link TaskAborted} carries the
 * service's own reasons for that.
 */
@NullMarked
package dev.freshet.refresh;

import org.jspecify.annotations.NullMarked;
