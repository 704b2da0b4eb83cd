/** The delta rules for operators whose rows depend on a second input: joins and subqueries. Failures travel as in {@code plan.delta}. */
@NullMarked
package dev.freshet.plan.delta.join;

import org.jspecify.annotations.NullMarked;
