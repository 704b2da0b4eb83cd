/** Rewrites of the operator tree, one class each. */
@NullMarked
package dev.freshet.plan.rewrite;

import org.jspecify.annotations.NullMarked;
