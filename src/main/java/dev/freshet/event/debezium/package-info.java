/** Debezium's JSON, from PostgreSQL and MySQL, with and without schemas. */
@NullMarked
package dev.freshet.event.debezium;

import org.jspecify.annotations.NullMarked;
