/** Has PostgreSQL resolve a query, and plans it. */
@NullMarked
package dev.freshet.view.inspect;

import org.jspecify.annotations.NullMarked;
