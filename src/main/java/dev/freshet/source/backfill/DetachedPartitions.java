package dev.freshet.source.backfill;

import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.catalog.TableVersions;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A partition that is detached may stay in the publication, and is often emptied soon after. Those changes are no longer its table's,
 * and a view that retains the partition must not lose its rows by them. The stream does not show the detach, so the catalog is asked
 * which transaction made it.
 *
 * <p>Transactions' ids are in the order of their first writes, and not of their commits. So they are trusted only where they agree with
 * what is usual: that rows come before a detach, and go after it.
 */
record DetachedPartitions(Supplier<TableVersions.Reading> catalog) {
    enum Order {
        WHILE_ATTACHED,
        AFTER_DETACH,
        UNKNOWN
    }

    /**
     * Tells whether a change came while its partition was still attached. The partition goes by its oid, or by name where the stream gives
     * none. A delete or a truncate {@code removes}.
     */
    Order orderOf(Mirror mirror, TableName name, @Nullable Long oid, @Nullable String transaction, boolean removes) {
        TableOrigin origin = mirror.catalogued();
        TableOrigin.Member member = origin == null || origin.scripted()
                ? null
                : origin.members().stream()
                        .filter(each -> each.oid() != origin.oid()
                                && (oid == null ? each.name().equals(name) : each.oid() == oid))
                        .findFirst()
                        .orElse(null);
        if (member == null || transaction == null) {
            return Order.WHILE_ATTACHED;
        }
        // Any other sends no change after its detach, unless it has been published anew.
        Order unproven = member.publishedAlone() ? Order.UNKNOWN : Order.WHILE_ATTACHED;
        Long by = catalog.get().detached().get(member.oid());
        if (by == null && catalog.get().unseen() != null) {
            return Order.WHILE_ATTACHED;
        }
        if (by == null || by == 0) {
            // The source did not answer; or the partition has been dropped too, and nothing is left of it to ask.
            return removes ? unproven : Order.WHILE_ATTACHED;
        }
        // The ids wrap around.
        int later = (int) (Long.parseLong(transaction) - by);
        if (removes) {
            return later > 0 ? Order.AFTER_DETACH : unproven;
        }
        return later < 0 ? Order.WHILE_ATTACHED : unproven;
    }
}
