/**
 * Moves complete transactions into the mirrors, in the order that the source's stream decides. A record at fault rolls the publish back. The
 * transactions before it are then published alone, and the source halts or stores a dead letter. Any other error is tried again.
 */
@NullMarked
package dev.freshet.source.publish;

import org.jspecify.annotations.NullMarked;
