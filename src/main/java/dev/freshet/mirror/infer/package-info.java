/**
 * What only sources with no connection need: working out a table's definition from its records, its DDL or an export, and repeating MySQL's
 * cascades. Where the result would be a guess, the mirror gets a doubt or the source halts.
 */
@NullMarked
package dev.freshet.mirror.infer;

import org.jspecify.annotations.NullMarked;
