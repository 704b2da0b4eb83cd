/**
 * Rewrites of the operator tree, one class each. A rewrite that does not apply leaves the tree as it is. One that meets a construct with no
 * delta throws {@code Unsupported}.
 */
@NullMarked
package dev.freshet.plan.rewrite;

import org.jspecify.annotations.NullMarked;
