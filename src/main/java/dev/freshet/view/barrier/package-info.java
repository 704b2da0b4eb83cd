/**
 * Records that a change log cannot bring a view forward. An entry is written in the transaction that breaks the view's baseline, and deleted
 * in the one that repairs it, so no failure can separate the two.
 */
@NullMarked
package dev.freshet.view.barrier;

import org.jspecify.annotations.NullMarked;
