/** Moves events from the spill to the mirrors, as the ordering decides. */
@NullMarked
package dev.freshet.source.publish;

import org.jspecify.annotations.NullMarked;
