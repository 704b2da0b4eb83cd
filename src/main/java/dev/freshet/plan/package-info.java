/** From a query to an operator tree to delta SQL. It is pure. A construct with no delta is no error: the plan names it, and the view is recomputed. */
@NullMarked
package dev.freshet.plan;

import org.jspecify.annotations.NullMarked;
