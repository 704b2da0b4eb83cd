/**
 * The control records of mirrors, which are the local copies of a source's tables, and what the sub-packages share. Everything runs in the
 * caller's transaction, under the source's lock. A change that cannot be applied throws, and the caller rolls back. One that can be applied,
 * but perhaps not exactly, leaves a doubt that holds the views.
 */
@NullMarked
package dev.freshet.mirror;

import org.jspecify.annotations.NullMarked;
