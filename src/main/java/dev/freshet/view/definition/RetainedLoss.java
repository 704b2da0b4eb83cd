package dev.freshet.view.definition;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.Database;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.Plans;
import dev.freshet.view.partition.PartitionState;
import dev.freshet.view.partition.RetainedRanges;
import dev.freshet.view.storage.Baselines;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Retained rows cannot be made again, so nothing that would lose them goes ahead unless its request agrees. */
@Component
@RequiredArgsConstructor
final class RetainedLoss {
    private final Database database;
    private final RetainedRanges retained;
    private final Plans plans;
    private final Baselines baselines;

    /** The rows go only when the new definition is built, since one that fails gives way to the old. */
    void replacing(View view, Revision revision, boolean agreed) {
        List<RetainedRanges.Range> ranges = retained.of(view.id());
        if (ranges.isEmpty()) {
            return;
        }
        boolean losesAll = lossOfAll(view, revision).isPresent();
        boolean keepsFewer = revision.options().mostRetained() < view.options().mostRetained();
        if (!agreed && (losesAll || keepsFewer) && ranges.stream().anyMatch(range -> !range.discarded())) {
            describe(view, revision).ifPresent(loss -> {
                throw refusal(view, ranges, loss + " Send discardRetained with it to agree.");
            });
        }
        retained.markDiscarded(view.id(), losesAll);
    }

    /** Says how many of a view's retained partitions a new definition would lose, and why. It is empty if none would be lost. */
    Optional<String> describe(View view, Revision revision) {
        int stored = retained.of(view.id()).size();
        if (stored == 0) {
            return Optional.empty();
        }
        int lost = stored - revision.options().mostRetained();
        return lossOfAll(view, revision)
                .map(cause -> "all of the retained partitions, since " + cause)
                .or(() -> Optional.of("%d of the %d retained partitions, since retain is below their number"
                                .formatted(lost, stored))
                        .filter(fewer -> lost > 0))
                .map(loss -> "The new definition would lose the rows of " + loss + ".");
    }

    void rejected(View view) {
        retained.markDiscarded(view.id(), false);
    }

    void refuseDrop(View view, boolean agreed) {
        List<RetainedRanges.Range> ranges = retained.of(view.id());
        if (!agreed && !ranges.isEmpty()) {
            throw refusal(view, ranges, "Add ?discardRetained=true to drop it all the same.");
        }
    }

    void drop(View view, boolean agreed) {
        refuseDrop(view, agreed);
        retained.of(view.id()).forEach(retained::delete);
    }

    private Optional<String> lossOfAll(View view, Revision revision) {
        ViewOptions built = requireNonNullElse(view.previous(), view.revision()).options();
        if (revision.options().retain() == null) {
            return Optional.of("it has no retain");
        }
        PlannedView planned = plans.preview(view.name(), revision);
        PartitionState partitions = baselines.find(view).orElseThrow().partitions();
        if (!built.timeZone().equals(revision.options().timeZone())
                || !partitions.hasRangesOf(planned.plan().following())) {
            return Optional.of("its partitions follow something else");
        }
        // With the same query, other types are the source's doing, and the rows are converted.
        boolean same =
                requireNonNullElse(view.previous(), view.revision()).meaning().equals(revision.meaning())
                        || planned.columns()
                                .equals(database.columns(view.table().sql()));
        return same ? Optional.empty() : Optional.of("it has other columns");
    }

    private static FreshetException refusal(View view, List<RetainedRanges.Range> ranges, String rest) {
        return ErrorCode.CONFLICT.error(
                "The view %s retains the rows of %d dropped partitions, such as %s, which cannot be made again. %s"
                        .formatted(view.name(), ranges.size(), ranges.get(0).name(), rest));
    }
}
