/**
 * The order of a replication slot's transactions, and the check that the slot continues the log that is stored. It is pure. A log that has
 * diverged throws, and the reader then gives the slot up.
 */
@NullMarked
package dev.freshet.source.slot.order;

import org.jspecify.annotations.NullMarked;
