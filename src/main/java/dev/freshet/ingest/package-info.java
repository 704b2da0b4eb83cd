/** Kafka listeners, cursors, the spill, and the publishing of complete transactions. */
@NullMarked
package dev.freshet.ingest;

import org.jspecify.annotations.NullMarked;
