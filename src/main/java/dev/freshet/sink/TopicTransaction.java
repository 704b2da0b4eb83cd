package dev.freshet.sink;

import java.util.BitSet;
import lombok.RequiredArgsConstructor;

/** One transaction of a view's topic, as far as its records have been sent or read back. */
@RequiredArgsConstructor
final class TopicTransaction {
    final long id;
    private final BitSet rows = new BitSet();
    private final BitSet announcements = new BitSet();

    void count(Stamp stamp) {
        if (stamp.transaction() == id && (stamp.kind() == Stamp.Kind.ROW || stamp.kind() == Stamp.Kind.ANNOUNCEMENT)) {
            (stamp.kind() == Stamp.Kind.ROW ? rows : announcements).set(stamp.ordinal());
        }
    }

    int nextOrdinal() {
        return Math.max(1, Math.max(rows.length(), announcements.length()));
    }

    long rows() {
        return rows.cardinality();
    }

    long announcements() {
        return announcements.cardinality();
    }
}
