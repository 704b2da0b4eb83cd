/** Parses MySQL's DDL and types. A statement that cannot be understood or repeated becomes a change that says so, which halts the source only when it is published. */
@NullMarked
package dev.freshet.format.mysql;

import org.jspecify.annotations.NullMarked;
