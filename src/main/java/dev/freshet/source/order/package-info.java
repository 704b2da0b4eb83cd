/**
 * The terms in which every kind of stream says what to publish: events, their turns, decisions and progress. It is pure. A decision does not
 * throw for a fault of the stream, but gives a verdict, which the publisher makes a halt or a doubt.
 */
@NullMarked
package dev.freshet.source.order;

import org.jspecify.annotations.NullMarked;
