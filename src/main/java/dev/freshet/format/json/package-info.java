/** Reads a record's JSON. */
@NullMarked
package dev.freshet.format.json;

import org.jspecify.annotations.NullMarked;
