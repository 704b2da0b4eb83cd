/** From a query to an operator tree to delta SQL. Pure: no Spring, no connection. */
@NullMarked
package dev.freshet.plan;

import org.jspecify.annotations.NullMarked;
