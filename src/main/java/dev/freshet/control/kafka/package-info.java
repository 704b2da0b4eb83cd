/** Tasks that are asked for, and announced, on Kafka topics. A request that is refused is announced as such. An announcement stays in its outbox until Kafka has it. */
@NullMarked
package dev.freshet.control.kafka;

import org.jspecify.annotations.NullMarked;
