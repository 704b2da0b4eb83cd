/** What one task does, and the threads that do it. */
@NullMarked
package dev.freshet.refresh.run;

import org.jspecify.annotations.NullMarked;
