/** What a view is: its options, its revisions and the tables that it reads. */
@NullMarked
package dev.freshet.view;

import org.jspecify.annotations.NullMarked;
