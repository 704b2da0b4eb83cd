/**
 * Decodes the format freshet-json, in which the source script's announcements are written too. A record that breaks the format throws
 * {@code BAD_RECORD}.
 */
@NullMarked
package dev.freshet.format.freshet;

import org.jspecify.annotations.NullMarked;
