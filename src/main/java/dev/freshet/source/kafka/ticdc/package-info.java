/** The ordering of TiCDC's stream, by its watermarks. It is pure. A record that comes below the published position, and is no replay, halts the source. */
@NullMarked
package dev.freshet.source.kafka.ticdc;

import org.jspecify.annotations.NullMarked;
