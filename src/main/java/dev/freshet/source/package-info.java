/** From an origin to published changes. This package starts each source, and reports and acts on it. */
@NullMarked
package dev.freshet.source;

import org.jspecify.annotations.NullMarked;
