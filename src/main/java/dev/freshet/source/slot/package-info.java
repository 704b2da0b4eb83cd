/**
 * Reads a PostgreSQL replication slot, and keeps it and its publication from harming the source. A position is confirmed only once it is
 * stored, so after a lost connection the next one goes on from there. A slot that no longer continues what is stored is replaced, and the
 * tables are loaded again. A change that cannot be decoded halts the source.
 */
@NullMarked
package dev.freshet.source.slot;

import org.jspecify.annotations.NullMarked;
