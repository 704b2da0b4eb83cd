/**
 * Starts the configured sources, and carries out what an operator asks of one. {@link RunningSource} puts each together from the parts that
 * suit its kind. An action that is refused throws, and changes nothing. A failure of a source's own threads is retried, or stored as a halt.
 */
@NullMarked
package dev.freshet.source;

import org.jspecify.annotations.NullMarked;
