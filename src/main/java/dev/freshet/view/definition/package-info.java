/**
 * Creates, replaces and drops views, and keeps their schedules and holds. A definition that is refused changes nothing, and one whose first
 * build fails leaves the view with its old query.
 */
@NullMarked
package dev.freshet.view.definition;

import org.jspecify.annotations.NullMarked;
