package dev.freshet.view.barrier;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.sql.TableName;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import java.time.Instant;
import java.util.Optional;
import lombok.Getter;
import org.jspecify.annotations.Nullable;

/** Says that a view's baseline is broken, for a range of the followed table or for everything. Never updated. */
@Entity
public class BarrierEntry {

    private static final StoredFormat<Bounds> BOUNDS = StoredFormat.of("bounds", 1, Bounds.class);

    public enum Scope {
        PARTITION,
        COMPLETE
    }

    public enum Cause {
        /** An input changed in a way that its log does not tell. The view's rows are right for an earlier state. */
        UNLOGGED_CHANGE,
        /** The view's rows may themselves be wrong, by an audit's or an operator's word. So may those of the views that read it. */
        WRONG_ROWS
    }

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    @Getter
    private long id;

    @Getter
    private int viewId;

    @Enumerated(EnumType.STRING)
    @Getter
    private Scope scope;

    private @Nullable String tableName;
    private @Nullable String partitionName;
    private @Nullable String bounds;

    @Getter
    private String reason;

    private boolean doubtsRows;

    @Getter
    private Instant raisedAt;

    @Version
    private @Nullable Long version;

    protected BarrierEntry() {}

    /** With no partition, it is complete. */
    BarrierEntry(
            int viewId,
            @Nullable TableName table,
            @Nullable Partition partition,
            String reason,
            Cause cause,
            Instant raisedAt) {
        this.doubtsRows = cause == Cause.WRONG_ROWS;
        this.viewId = viewId;
        this.scope = partition == null ? Scope.COMPLETE : Scope.PARTITION;
        this.tableName = table == null ? null : table.toString();
        this.partitionName = partition == null ? null : partition.name();
        this.bounds = partition == null ? null : BOUNDS.write(partition.bounds());
        this.reason = reason;
        this.raisedAt = raisedAt;
    }

    public @Nullable String table() {
        return tableName;
    }

    public Optional<Partition> partition() {
        return partitionName == null || bounds == null
                ? Optional.empty()
                : Optional.of(new Partition(partitionName, BOUNDS.read(bounds)));
    }

    public Cause cause() {
        return doubtsRows ? Cause.WRONG_ROWS : Cause.UNLOGGED_CHANGE;
    }

    /** Not named as the field is, or Spring Data would call it on a new entry. */
    public long entryVersion() {
        return requireNonNull(version);
    }
}
