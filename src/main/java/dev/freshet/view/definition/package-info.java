/** Creates, replaces and drops views, and keeps their schedules. */
@NullMarked
package dev.freshet.view.definition;

import org.jspecify.annotations.NullMarked;
