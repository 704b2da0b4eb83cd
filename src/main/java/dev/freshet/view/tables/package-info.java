/**
 * Puts a new relation in the place of one that is in use, with all that users have built on the old one. That serves a change of a view's columns, an
 * adoption and its reversal. What cannot be carried over is refused by name with {@code VIEW_IN_USE}, and the caller's transaction then changes nothing.
 */
@NullMarked
package dev.freshet.view.tables;

import org.jspecify.annotations.NullMarked;
