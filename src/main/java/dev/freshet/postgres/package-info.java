/** How the service speaks to PostgreSQL: quoted identifiers, types, indexes, COPY and errors. */
@NullMarked
package dev.freshet.postgres;

import org.jspecify.annotations.NullMarked;
