/** The events that are stored and not yet published, and what is known of their transactions. */
@NullMarked
package dev.freshet.source.spill;

import org.jspecify.annotations.NullMarked;
