/**
 * The operator tree, which says what a query means. Each operator prints itself as a SELECT over its inputs. {@link Unsupported} is thrown for
 * a construct with no delta, and ends up in the plan as the reason.
 */
@NullMarked
package dev.freshet.plan.tree;

import org.jspecify.annotations.NullMarked;
