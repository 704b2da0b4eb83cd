/** Reads a query, as pg_get_viewdef prints it, into an operator tree. What it does not know, it refuses. */
@NullMarked
package dev.freshet.plan.bind;

import org.jspecify.annotations.NullMarked;
