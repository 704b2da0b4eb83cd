package dev.freshet.view;

import static java.util.Objects.requireNonNull;

import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.StoredFormat;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import org.jspecify.annotations.Nullable;

/**
 * The control record of a view. While a new query has not been built, the revision that it replaces is kept, and comes
 * back if the build fails.
 */
@Entity
public class ViewDefinition {
    private static final StoredFormat<Revision> REVISION = StoredFormat.of("revision", 1, Revision.class);

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private int id;

    private String name;
    private int logId;
    private String revision;
    private @Nullable String previousRevision;
    private @Nullable String rejection;
    private boolean configured;

    @Version
    private @Nullable Long version;

    protected ViewDefinition() {}

    public ViewDefinition(String name, ChangeLog log, Revision revision, boolean configured) {
        this.name = name;
        this.logId = log.id();
        this.revision = REVISION.write(revision);
        this.configured = configured;
    }

    public View read() {
        return new View(
                id,
                name,
                new ChangeLog(logId),
                REVISION.read(revision),
                previousRevision == null ? null : REVISION.read(previousRevision),
                rejection,
                configured,
                requireNonNull(version));
    }

    public void replace(Revision next, @Nullable Revision toFallBackOn, boolean fromConfiguration) {
        revision = REVISION.write(next);
        previousRevision = toFallBackOn == null ? null : REVISION.write(toFallBackOn);
        rejection = null;
        configured = fromConfiguration;
    }

    public void reject(String cause) {
        revision = requireNonNull(previousRevision);
        previousRevision = null;
        rejection = cause;
    }
}
