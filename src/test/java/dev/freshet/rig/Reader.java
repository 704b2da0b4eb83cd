package dev.freshet.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** A reader that runs one query without pause, and notes every error and every empty result. */
public final class Reader implements AutoCloseable {
    private final List<String> faults = new CopyOnWriteArrayList<>();
    private final AtomicLong reads = new AtomicLong();
    private final Thread thread;
    private volatile boolean reading = true;

    /** Each transaction takes its snapshot before it names the view, as one does that reads other tables first. */
    public Reader(Db database, String isolation, String query) {
        thread = new Thread(() -> {
            try (Db db = database.another()) {
                while (reading) {
                    try {
                        db.execute("BEGIN ISOLATION LEVEL " + isolation + "; SELECT pg_sleep(0.002)");
                        if (db.column(query).isEmpty()) {
                            faults.add("no rows");
                        }
                    } catch (IllegalStateException error) {
                        faults.add(error.getMessage());
                    }
                    db.execute("ROLLBACK");
                    reads.incrementAndGet();
                }
            }
        });
        thread.start();
        awaitRead();
    }

    private void awaitRead() {
        long before = reads.get();
        Wait.until("the reader has read again", () -> reads.get() > before + 1);
    }

    /** Fails if it has met any. */
    @Override
    public void close() {
        try {
            awaitRead();
        } finally {
            reading = false;
        }
        Wait.until("the reader has ended", () -> !thread.isAlive());
        assertThat(faults).isEmpty();
    }
}
