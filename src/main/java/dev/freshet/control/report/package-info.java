/** Tells how views stand, as reports, metrics and a table for SQL clients. A reading that fails is tried again by its loop. */
@NullMarked
package dev.freshet.control.report;

import org.jspecify.annotations.NullMarked;
