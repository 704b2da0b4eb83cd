/** MySQL's DDL and types. */
@NullMarked
package dev.freshet.format.mysql;

import org.jspecify.annotations.NullMarked;
