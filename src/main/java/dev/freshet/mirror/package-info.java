/** Mirror tables, and the rows and DDL that change them. */
@NullMarked
package dev.freshet.mirror;

import org.jspecify.annotations.NullMarked;
