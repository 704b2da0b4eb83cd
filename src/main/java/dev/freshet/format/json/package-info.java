/** Reads a record's JSON. Text that is not valid JSON throws {@code BAD_RECORD}, with the line and the column. */
@NullMarked
package dev.freshet.format.json;

import org.jspecify.annotations.NullMarked;
