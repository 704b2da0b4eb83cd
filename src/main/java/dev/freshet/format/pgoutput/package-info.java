/** Decodes the messages of a PostgreSQL replication slot. A message that cannot be read throws, and the slot's reader then halts the source. */
@NullMarked
package dev.freshet.format.pgoutput;

import org.jspecify.annotations.NullMarked;
