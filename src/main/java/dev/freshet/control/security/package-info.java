/** Who may call what. */
@NullMarked
package dev.freshet.control.security;

import org.jspecify.annotations.NullMarked;
