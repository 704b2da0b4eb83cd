/** Tells how each source stands. A broker or a source that cannot be reached is a field of the report, and no error. */
@NullMarked
package dev.freshet.source.report;

import org.jspecify.annotations.NullMarked;
