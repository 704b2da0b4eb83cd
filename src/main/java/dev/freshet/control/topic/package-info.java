/** Tasks that are asked for, and announced, on Kafka topics. */
@NullMarked
package dev.freshet.control.topic;

import org.jspecify.annotations.NullMarked;
