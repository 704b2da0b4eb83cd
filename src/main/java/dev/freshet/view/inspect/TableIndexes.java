package dev.freshet.view.inspect;

import dev.freshet.plan.tree.InPlace;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * Reads what a plan can rely on in a table in place: its indexes, and its columns that cannot be NULL. A query reads a table together with
 * its partitions and heirs, so only what all of them have counts. This takes no lock on the table.
 */
@Component
@RequiredArgsConstructor
public final class TableIndexes {
    private static final String TREE = """
            WITH RECURSIVE tree (member) AS (
                SELECT to_regclass(?)::oid
                UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = member WHERE NOT inhdetachpending)
            """;

    /** A partitioned table stores no rows. Until it has a partition, its indexes tell what the first will have. */
    private static final String INDEX_COLUMNS = TREE + """
            , storing AS (
                SELECT member FROM tree JOIN pg_class c ON c.oid = member
                WHERE relkind <> 'p' OR NOT EXISTS (SELECT FROM tree JOIN pg_class leaf ON leaf.oid = member AND leaf.relkind <> 'p'))
            SELECT member::bigint, i.indexrelid::bigint, a.attname,
                   CASE i.indoption[n] & 3 WHEN 0 THEN '' WHEN 1 THEN 'DESC NULLS LAST' WHEN 2 THEN 'NULLS FIRST' ELSE 'DESC' END,
                   i.indcollation[n] = a.attcollation AND o.opcdefault AND EXISTS (
                       WITH RECURSIVE under (type) AS (
                           SELECT a.atttypid UNION SELECT typbasetype FROM pg_type t JOIN under ON t.oid = type WHERE typtype = 'd')
                       SELECT FROM under, pg_type taken
                       WHERE taken.oid = o.opcintype AND (taken.oid = type OR taken.typtype = 'p'
                           OR (type::regtype, taken.oid::regtype) IN (('varchar'::regtype, 'text'::regtype), ('cidr'::regtype, 'inet'::regtype))))
            FROM storing
            LEFT JOIN pg_index i ON i.indrelid = member AND i.indisvalid AND i.indisready AND i.indislive AND i.indpred IS NULL
                AND (SELECT amname FROM pg_class c JOIN pg_am m ON m.oid = c.relam WHERE c.oid = i.indexrelid) = 'btree'
            LEFT JOIN generate_series(0, i.indnkeyatts - 1) n ON true
            LEFT JOIN pg_attribute a ON a.attrelid = member AND a.attnum = i.indkey[n]
            LEFT JOIN pg_opclass o ON o.oid = i.indclass[n]
            ORDER BY 1, 2, n""";

    /** From PostgreSQL 18 on, a column is marked NOT NULL even while its constraint is NOT VALID. */
    private static final String NOT_NULL = TREE + """
            SELECT attname FROM tree JOIN pg_attribute ON attrelid = member
            WHERE attnum > 0 AND attnotnull AND NOT attisdropped
              AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = member AND contype = 'n' AND conkey[1] = attnum AND NOT convalidated)
            GROUP BY attname HAVING count(*) = (SELECT count(*) FROM tree)""";

    private static final String HEIRS = TREE + """
            SELECT nspname, relname FROM tree JOIN pg_class c ON c.oid = member JOIN pg_namespace n ON n.oid = relnamespace
            WHERE NOT relispartition AND member <> to_regclass(?)
            ORDER BY 1, 2""";

    private final Database database;

    /** The result is equal, and prints the same, as long as the table offers the same. */
    public InPlace of(TableName table, Set<String> crowded, Set<String> domains) {
        List<String> notNull = database.query(NOT_NULL, (row, number) -> row.getString(1), table.sql());
        List<TableName> heirs = database.sql(HEIRS)
                .params(table.sql(), table.sql())
                .query((row, number) -> new TableName(row.getString(1), row.getString(2)))
                .list();
        return new InPlace(
                shared(beginnings(table)),
                new TreeSet<>(notNull),
                new TreeSet<>(crowded),
                new TreeSet<>(domains),
                heirs);
    }

    /** For each member, every list of plain columns with which one of its indexes begins. */
    private Collection<Set<List<InPlace.Entry>>> beginnings(TableName table) {
        Map<Long, Set<List<InPlace.Entry>>> members = new HashMap<>();
        Map<Long, List<InPlace.Entry>> indexes = new HashMap<>();
        Set<Long> ended = new HashSet<>();
        database.sql(INDEX_COLUMNS).param(table.sql()).query(row -> {
            Set<List<InPlace.Entry>> ofMember = members.computeIfAbsent(row.getLong(1), member -> new HashSet<>());
            long index = row.getLong(2);
            if (!row.getBoolean(5)) {
                ended.add(index);
            } else if (!ended.contains(index)) {
                List<InPlace.Entry> entries = indexes.computeIfAbsent(index, first -> new ArrayList<>());
                entries.add(new InPlace.Entry(row.getString(3), row.getString(4)));
                ofMember.add(List.copyOf(entries));
            }
        });
        return members.values();
    }

    /** The longest beginnings that all members have. */
    private static List<List<InPlace.Entry>> shared(Collection<Set<List<InPlace.Entry>>> members) {
        Set<List<InPlace.Entry>> shared = new HashSet<>();
        members.forEach(shared::addAll);
        members.forEach(shared::retainAll);
        List.copyOf(shared).forEach(entries -> shared.remove(entries.subList(0, entries.size() - 1)));
        return shared.stream().sorted(Comparator.comparing(List::toString)).toList();
    }
}
