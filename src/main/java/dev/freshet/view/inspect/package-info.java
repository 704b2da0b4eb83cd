/**
 * Has PostgreSQL resolve a query, checks what it may do, and plans it. A query that is refused throws a {@code FreshetException} with its
 * position, and whatever was made to inspect it is rolled back.
 */
@NullMarked
package dev.freshet.view.inspect;

import org.jspecify.annotations.NullMarked;
