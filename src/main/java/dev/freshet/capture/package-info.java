/**
 * Tables in place: the triggers that log their changes, and the comparison of their catalog with what was last seen. A trigger never fails the
 * application's statement: what it cannot log becomes a marker, and then a barrier. Work that cannot get its lock gives way, and is tried
 * again later.
 */
@NullMarked
package dev.freshet.capture;

import org.jspecify.annotations.NullMarked;
