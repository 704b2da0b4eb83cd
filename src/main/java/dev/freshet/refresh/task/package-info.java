/**
 * What one task does, and the threads that do it. {@link TaskTransaction} has the steps. Any exception rolls them back and reaches
 * {@link TaskRunner}, which tries again, postpones the task or stores its failure.
 */
@NullMarked
package dev.freshet.refresh.task;

import org.jspecify.annotations.NullMarked;
