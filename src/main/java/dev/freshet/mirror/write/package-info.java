/**
 * The one way in to a source's mirrors: {@link MirrorWriter} hands rows and DDL to the packages below. After any exception the caller rolls
 * back, and has the writer forget what it had gathered.
 */
@NullMarked
package dev.freshet.mirror.write;

import org.jspecify.annotations.NullMarked;
