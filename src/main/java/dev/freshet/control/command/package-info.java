/** The jar's commands, which need no running service. A failure is thrown to the main class, which prints its cause and exits with 1. */
@NullMarked
package dev.freshet.control.command;

import org.jspecify.annotations.NullMarked;
