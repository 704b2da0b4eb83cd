/**
 * What the service does for its operators: the configured views, requests to define, adopt and refresh, and the page. A request that is
 * refused throws a {@code FreshetException}, which each way in turns into its own kind of answer.
 */
@NullMarked
package dev.freshet.control;

import org.jspecify.annotations.NullMarked;
