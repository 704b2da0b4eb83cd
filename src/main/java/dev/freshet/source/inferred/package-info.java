/**
 * The mirrors of a source with no connection, which its records define, and which snapshots or exports fill. Nothing can be fetched, so a
 * change that cannot be applied halts the source.
 */
@NullMarked
package dev.freshet.source.inferred;

import org.jspecify.annotations.NullMarked;
