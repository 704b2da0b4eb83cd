/**
 * What the wire formats share, with one sub-package for each. It is pure. A record that cannot be read throws a {@code FreshetException}, and
 * the source's error policy makes that a halt or a dead letter.
 */
@NullMarked
package dev.freshet.format;

import org.jspecify.annotations.NullMarked;
