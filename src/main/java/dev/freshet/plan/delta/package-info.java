/** The rules that keep an operator tree up to date, one class a rule, and the choice among them. */
@NullMarked
package dev.freshet.plan.delta;

import org.jspecify.annotations.NullMarked;
