/** The scheduler, the task, its pre-step and its attempts. */
@NullMarked
package dev.freshet.refresh;

import org.jspecify.annotations.NullMarked;
