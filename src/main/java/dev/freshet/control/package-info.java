/** What operators call: reports, metrics, the page and the configuration. */
@NullMarked
package dev.freshet.control;

import org.jspecify.annotations.NullMarked;
