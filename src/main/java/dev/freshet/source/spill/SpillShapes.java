package dev.freshet.source.spill;

import dev.freshet.event.Shape;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.sql.Sql;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** The lists of columns that spilled rows refer to by a digest, each stored once. */
@Component
@RequiredArgsConstructor
final class SpillShapes {
    private static final StoredFormat<Shape> SHAPE = StoredFormat.of("shape", 1, Shape.class);
    private static final int REMEMBERED_FIELDS = 30_000;
    private static final int IDLE_SHAPES = 500;

    private final Database database;
    private final Map<String, Shape> remembered = new ConcurrentHashMap<>();
    private final AtomicInteger rememberedFields = new AtomicInteger();

    /** The shapes that one poll refers to. */
    final class Collector {
        private final IdentityHashMap<Shape, String> digests = new IdentityHashMap<>();
        private final Map<String, String> documents = new TreeMap<>();

        /** Returns the digest by which rows refer to a shape, and remembers the shape for storing. */
        String digest(Shape shape) {
            return digests.computeIfAbsent(shape, first -> {
                String document = SHAPE.write(shape);
                String digest = Sql.digest(document).toString().replace("-", "");
                documents.put(digest, document);
                return digest;
            });
        }

        /** Stores the collected shapes, or marks them as used. The update comes first: if it had to wait while a shape was pruned, the insert brings that back. */
        void store() {
            if (!documents.isEmpty()) {
                database.sql("""
                                UPDATE freshet.spill_shape SET used_at = now() WHERE digest = ANY (:digests::uuid[]) AND used_at < now() - interval '1 min';
                                INSERT INTO freshet.spill_shape SELECT * FROM unnest(:digests::uuid[], :shapes::text[]) ON CONFLICT DO NOTHING""")
                        .param("digests", documents.keySet().toArray(String[]::new))
                        .param("shapes", documents.values().toArray(String[]::new))
                        .update();
            }
        }
    }

    /** Makes a collector for the shapes that one batch refers to. */
    Collector newCollector() {
        return new Collector();
    }

    Shape findByDigest(String digest) {
        Shape known = remembered.get(digest);
        if (known == null) {
            if (rememberedFields.get() > REMEMBERED_FIELDS) {
                remembered.clear();
                rememberedFields.set(0);
            }
            known = SHAPE.read(database.text("SELECT shape FROM freshet.spill_shape WHERE digest = ?::uuid", digest));
            remembered.put(digest, known);
            rememberedFields.addAndGet(1 + known.fields().size());
        }
        return known;
    }

    /** Deletes the idle ones whose digest a SELECT does not give. That reads the whole spill, so it waits until there are many. */
    void prune(String inUse) {
        String idle = "used_at < now() - interval '5 min'";
        if (database.exists("SELECT FROM freshet.spill_shape WHERE " + idle + " OFFSET " + IDLE_SHAPES)) {
            database.execute("""
                    WITH named AS MATERIALIZED (SELECT DISTINCT * FROM (%s) in_use (digest)),
                    touched AS (UPDATE freshet.spill_shape SET used_at = now() WHERE digest IN (TABLE named))
                    DELETE FROM freshet.spill_shape s WHERE %s AND NOT EXISTS (SELECT FROM named WHERE digest = s.digest)""".formatted(inUse, idle));
        }
    }
}
