/** Who may call what. A request that is not allowed is answered here, with 401 or 403, and reaches no endpoint. */
@NullMarked
package dev.freshet.control.security;

import org.jspecify.annotations.NullMarked;
