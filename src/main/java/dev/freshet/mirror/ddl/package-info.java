/**
 * Creates and alters mirror tables. {@link Reshape} applies the difference to a wanted definition, and {@link FitCatalog} takes that from a
 * source's catalog. DDL that would wait for a reader throws {@code MirrorInUse}, and is tried again. DDL that cannot be repeated exactly halts
 * the source, or asks for a load.
 */
@NullMarked
package dev.freshet.mirror.ddl;

import org.jspecify.annotations.NullMarked;
