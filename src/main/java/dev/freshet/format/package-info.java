/** What wire formats share, with one sub-package for each. Pure: no Spring, no connection. */
@NullMarked
package dev.freshet.format;

import org.jspecify.annotations.NullMarked;
