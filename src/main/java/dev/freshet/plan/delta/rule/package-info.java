/** What all delta rules share, and the rules for scans, projections, unions, aggregates and windows. Failures travel as in {@code plan.delta}. */
@NullMarked
package dev.freshet.plan.delta.rule;

import org.jspecify.annotations.NullMarked;
