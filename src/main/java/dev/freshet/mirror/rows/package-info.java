/**
 * Writes row changes to a mirror and its change log, a batch at a time. A batch that is refused throws, and the publisher splits it to find
 * the record at fault. Values that the stream lacks are reported to {@link StreamGaps}.
 */
@NullMarked
package dev.freshet.mirror.rows;

import org.jspecify.annotations.NullMarked;
