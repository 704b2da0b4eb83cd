/**
 * SQL as text: quoting, names, types, templates and a lexer. Nothing here connects to a server. Input that cannot be read is refused with a
 * {@code FreshetException} or an {@code IllegalArgumentException}.
 */
@NullMarked
package dev.freshet.postgres.sql;

import org.jspecify.annotations.NullMarked;
