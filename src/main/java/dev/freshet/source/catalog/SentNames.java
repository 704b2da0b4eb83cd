package dev.freshet.source.catalog;

import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.connection.SourceCatalog.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The names under which a connector may send each table's rows. PostgreSQL tells a connector a name once for each table that stores rows,
 * and again only when that table's own catalog row has changed. Two renames leave that row alone: that of a partitioned table whose
 * partitions are published under its name, and before PostgreSQL 16 that of a schema. Rows then go on coming under the old name, where they
 * are lost or are taken for another table's.
 *
 * @param doubts by its oid, the doubt of each table that an old name still concerns
 * @param toLoad the oids of the tables that were concerned by a name which is no longer sent, whether or not they were ever doubted
 */
record SentNames(Set<Name> names, Map<Long, Doubt> doubts, List<Long> toLoad) {
    record Name(long oid, TableName table) {}

    /** A table under whose name the rows of the {@code leaves} come. Unless it is partitioned, it is its own only leaf. */
    private record Sender(Member table, List<Member> leaves) {
        /** Returns the age of the rename from this name, or nothing if PostgreSQL has passed the rename on by itself. */
        OptionalInt ageOfSilentRenameFrom(TableName old) {
            IntStream.Builder ages = IntStream.builder();
            if (!table.stores()) {
                ages.add(table.nameAge());
            }
            if (table.schemaAge() != null && !table.schema().equals(old.schema())) {
                ages.add(table.schemaAge());
            }
            return ages.build().min();
        }

        /** An age is negative once the transaction ids have gone half way round. */
        boolean hasWrittenAllLeavesWithin(int age) {
            return leaves.stream().allMatch(leaf -> leaf.age() >= 0 && leaf.age() <= age);
        }
    }

    /** Decides which names are in use at a reading of the whole catalog, given those that were in use at the reading before. */
    static SentNames after(Set<Name> earlier, SourceCatalog catalog, boolean viaRoot) {
        Map<Long, Sender> senders = sendersAtRisk(catalog, viaRoot);
        Set<Name> kept = new LinkedHashSet<>();
        senders.forEach((oid, sender) -> kept.add(new Name(oid, sender.table().qualified())));
        Map<Long, Doubt> doubts = new HashMap<>();
        List<Long> toLoad = new ArrayList<>();
        for (Name old : earlier) {
            Sender sender = senders.get(old.oid());
            if (sender == null || kept.contains(old)) {
                continue;
            }
            sender.ageOfSilentRenameFrom(old.table()).ifPresent(age -> {
                if (sender.hasWrittenAllLeavesWithin(age)) {
                    toLoad.addAll(tablesConcerned(catalog, old));
                } else {
                    TableName now = sender.table().qualified();
                    Doubt doubt = DoubtCode.NAME_STILL_IN_USE.of(old.table(), now, now.sql());
                    tablesConcerned(catalog, old).forEach(oid -> doubts.putIfAbsent(oid, doubt));
                    kept.add(old);
                }
            });
        }
        return new SentNames(kept, doubts, toLoad);
    }

    private static Map<Long, Sender> sendersAtRisk(SourceCatalog catalog, boolean viaRoot) {
        Map<Long, Sender> senders = new HashMap<>();
        for (SourceCatalog.Table table : catalog.tables()) {
            boolean underRoot = viaRoot && table.strategy() != null;
            for (Member member : table.members()) {
                if (underRoot && member.oid() == table.oid()) {
                    senders.put(member.oid(), new Sender(member, table.membersHoldingRows()));
                } else if (!underRoot && member.stores() && member.schemaAge() != null) {
                    senders.put(member.oid(), new Sender(member, List.of(member)));
                }
            }
        }
        return senders;
    }

    /** Returns the oids of the tables that lack the rows which come under an old name, and of those that get them instead. */
    private static List<Long> tablesConcerned(SourceCatalog catalog, Name old) {
        return catalog.tables().stream()
                .filter(table -> table.members().stream()
                        .anyMatch(member ->
                                member.oid() == old.oid() || member.qualified().equals(old.table())))
                .map(SourceCatalog.Table::oid)
                .toList();
    }
}
