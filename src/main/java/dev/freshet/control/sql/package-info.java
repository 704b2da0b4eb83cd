/** Answers the calls of the SQL procedures, through the endpoints. A refusal is stored as the call's answer, and the procedure raises it in the caller's session. */
@NullMarked
package dev.freshet.control.sql;

import org.jspecify.annotations.NullMarked;
