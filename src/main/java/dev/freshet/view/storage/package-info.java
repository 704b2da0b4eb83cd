/** A view's tables, indexes and baseline. */
@NullMarked
package dev.freshet.view.storage;

import org.jspecify.annotations.NullMarked;
