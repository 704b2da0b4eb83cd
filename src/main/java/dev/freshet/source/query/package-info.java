/**
 * Resolves a query against its sources, and brings over the tables, the columns and the code that it needs. What cannot be had is thrown to the request
 * that defines the view, with the cause. Whatever was reserved for a request that fails is let go a few minutes later.
 */
@NullMarked
package dev.freshet.source.query;

import org.jspecify.annotations.NullMarked;
