/** The operator tree: what a query means. Each operator prints itself as a SELECT over its inputs. */
@NullMarked
package dev.freshet.plan.tree;

import org.jspecify.annotations.NullMarked;
