/** Debezium's JSON, from PostgreSQL and MySQL, with and without schemas. */
@NullMarked
package dev.freshet.format.debezium;

import org.jspecify.annotations.NullMarked;
