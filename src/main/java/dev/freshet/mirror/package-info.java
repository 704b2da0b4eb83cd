/** Mirror tables, their partitions, and change logs. */
@NullMarked
package dev.freshet.mirror;

import org.jspecify.annotations.NullMarked;
