/** The freshet-json format. The source script's announcements are written in it too. */
@NullMarked
package dev.freshet.format.freshet;

import org.jspecify.annotations.NullMarked;
