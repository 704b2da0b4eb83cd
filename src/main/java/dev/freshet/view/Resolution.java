package dev.freshet.view;

import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Set;

/**
 * A query as PostgreSQL has understood it, with every name qualified and {@code *} written out.
 *
 * @param text with each plain view replaced by its own query
 * @param unexpanded the same with their names still in it, from which the text is made again when one of them changes
 * @param standIns the mirrors for which it saw all the columns that their source has
 */
public record Resolution(
        String text, String unexpanded, List<OutsideDefinition> definitions, Set<TableName> standIns) {}
