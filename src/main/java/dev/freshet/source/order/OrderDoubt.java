package dev.freshet.source.order;

import dev.freshet.event.DoubtCode;
import dev.freshet.postgres.sql.TableName;

/** A reason that an ordering has found why a mirror may be wrong. Some hold only where the table has no key, since a table with a key takes a row twice with no harm. */
public record OrderDoubt(TableName table, DoubtCode code, boolean onlyIfKeyless) {}
