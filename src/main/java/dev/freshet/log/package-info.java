/** Change logs, and who reads them. */
@NullMarked
package dev.freshet.log;

import org.jspecify.annotations.NullMarked;
