/**
 * Materialized views: what adopting each would come to, and turning an adopted view back into one. An adoption itself is a definition whose first
 * build replaces the materialized view, so a failure or a kill at any point leaves either that or the new table.
 */
@NullMarked
package dev.freshet.view.adopt;

import org.jspecify.annotations.NullMarked;
