/** Definitions, barriers, dependencies, and the stored rows and their partitions. */
@NullMarked
package dev.freshet.view;

import org.jspecify.annotations.NullMarked;
