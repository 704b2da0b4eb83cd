/** Decodes Canal-JSON, from TiCDC and from Alibaba Canal. A record that breaks the format throws {@code BAD_RECORD}. */
@NullMarked
package dev.freshet.format.canal;

import org.jspecify.annotations.NullMarked;
