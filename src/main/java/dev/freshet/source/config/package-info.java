/**
 * A source's options, and what follows from them: where its changes come from, and where its tables' definitions do. Options that are invalid
 * stop the service from starting, with a message that names them.
 */
@NullMarked
package dev.freshet.source.config;

import org.jspecify.annotations.NullMarked;
