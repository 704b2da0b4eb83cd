/** Reads a query, as pg_get_viewdef prints it, into an operator tree. For what it does not know it throws {@code Unsupported}, and the view is then recomputed. */
@NullMarked
package dev.freshet.plan.bind;

import org.jspecify.annotations.NullMarked;
