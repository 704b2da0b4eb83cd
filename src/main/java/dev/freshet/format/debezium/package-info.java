/**
 * Decodes Debezium's JSON and Avro, from PostgreSQL and MySQL, and encodes views' rows in its envelope. A record that breaks the format throws
 * {@code BAD_RECORD}. A value that the connector has altered becomes a doubt on its column.
 */
@NullMarked
package dev.freshet.format.debezium;

import org.jspecify.annotations.NullMarked;
