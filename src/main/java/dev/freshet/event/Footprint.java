package dev.freshet.event;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** Roughly the memory that some changes take. Rows of one shape share it, and a wide table's partial rows may each have their own. */
public final class Footprint {
    /** Of the changes that are written to the mirrors at once. */
    public static final long CHUNK_BYTES = 12 << 20;

    private static final int CHANGE_BYTES = 64;
    private static final int VALUE_BYTES = 56;

    /** With the text in which the spill describes it. */
    private static final int FIELD_BYTES = 400;

    private final Set<Shape> shapes = Collections.newSetFromMap(new IdentityHashMap<>());
    private long bytes;

    public void add(Change change) {
        bytes += CHANGE_BYTES;
        if (change instanceof RowChange row) {
            bytes += bytes(row.before()) + bytes(row.after());
            if (shapes.add(row.shape())) {
                bytes += (long) FIELD_BYTES * row.shape().fields().size();
            }
        }
    }

    public long bytes() {
        return bytes;
    }

    private static long bytes(List<Value> image) {
        long bytes = 0;
        for (Value value : image) {
            bytes += VALUE_BYTES + value.text().length();
        }
        return bytes;
    }
}
