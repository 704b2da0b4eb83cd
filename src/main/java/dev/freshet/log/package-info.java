/**
 * Change logs, and how far each view has read them. All of it runs in the caller's transaction, so an error rolls back with the change that
 * was being logged or applied.
 */
@NullMarked
package dev.freshet.log;

import org.jspecify.annotations.NullMarked;
