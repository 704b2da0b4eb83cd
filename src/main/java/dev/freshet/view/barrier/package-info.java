/** Records that a change log cannot bring a view forward. */
@NullMarked
package dev.freshet.view.barrier;

import org.jspecify.annotations.NullMarked;
