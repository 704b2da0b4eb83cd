/**
 * What a view is: its options, its revisions and the tables that it reads. Options that are invalid are refused with {@code INVALID_REQUEST},
 * and a name that is not known with {@code NOT_FOUND}.
 */
@NullMarked
package dev.freshet.view;

import org.jspecify.annotations.NullMarked;
