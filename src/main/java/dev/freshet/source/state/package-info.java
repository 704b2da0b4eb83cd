/**
 * The control tables of sources: pauses, halts, progress, backfills and dead letters. {@link ErrorPolicy} decides whether an error is a
 * record's fault, which halts the source, or is to be tried again.
 */
@NullMarked
package dev.freshet.source.state;

import org.jspecify.annotations.NullMarked;
