package dev.freshet.capture;

import static java.util.Objects.requireNonNull;

import dev.freshet.capture.CapturedTable.Column;
import dev.freshet.capture.CapturedTable.Member;
import dev.freshet.event.TableDoubt;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What DDL has done to a table in place between two readings of its catalog. Nothing here reads a row. */
final class CatalogChanges {
    private final CapturedTable before;
    private final CapturedTable after;
    private final CaptureTriggers triggers;

    /** The members that have been attached all the while, each as it was before and as it is. */
    private final Map<Member, Member> stayed = new LinkedHashMap<>();

    CatalogChanges(CaptureLog log, boolean byRow, CapturedTable before, CapturedTable after) {
        this.before = before;
        this.after = after;
        this.triggers = new CaptureTriggers(log, after, byRow);
        Map<String, Member> known =
                before.members().stream().collect(Collectors.toMap(Member::tenure, Function.identity()));
        after.members().stream()
                .filter(member -> known.containsKey(member.tenure()))
                .forEach(member -> stayed.put(requireNonNull(known.get(member.tenure())), member));
    }

    /** Why changes may be missing from the log, and will be until the triggers are made again. */
    Optional<String> breakOfLog() {
        CapturedTable.Log log = after.log();
        if (log == null || log.oid() != requireNonNull(before.log()).oid()) {
            return Optional.of("The table's change log is not the one that it had, as after a restore");
        } else if (after.oid() != before.oid()) {
            return Optional.of("The name stands for another table than it did");
        } else if (log.overflowed()) {
            return Optional.of("The table's change log reached its limit (freshet.limits.log-size)");
        } else if ((after.inTree() && !triggers.byRow()) || (after.hasHeirs() && !came().isEmpty())) {
            return Optional.of("The table has gained a parent or an heir");
        }
        return Stream.concat(
                        after.members().stream().filter(member -> !triggers.logsRows(member)),
                        stayed.entrySet().stream()
                                .filter(member -> triggers.logging(member.getValue()).keySet().stream()
                                        .anyMatch(name -> !hasSameTrigger(member.getKey(), member.getValue(), name)))
                                .map(Map.Entry::getValue))
                .findFirst()
                .map(member ->
                        "A trigger that logs the changes of " + member.name() + " was disabled, dropped or changed")
                .or(() -> after.obstacle().map(TableDoubt::sentence));
    }

    List<Member> gone() {
        return before.members().stream()
                .filter(member -> !stayed.containsKey(member))
                .toList();
    }

    List<Member> came() {
        Set<String> known = before.tenures();
        return after.members().stream()
                .filter(member -> !known.contains(member.tenure()))
                .toList();
    }

    /** The members that have a new file: from TRUNCATE, from ALTER TABLE, or from VACUUM FULL and its like, which change no row. */
    List<Member> refiled() {
        return refiled((old, member) -> true);
    }

    /** Those of them that had no trigger to tell of a TRUNCATE, as a new partition has not. */
    List<Member> perhapsTruncated() {
        return refiled((old, member) ->
                !triggers.marksTruncates(old) || !hasSameTrigger(old, member, triggers.truncateTrigger()));
    }

    /** The partitions and heirs whose generated columns were computed anew, which one of them can have done by itself. */
    List<Member> regenerated() {
        return refiled((old, member) -> member.top() != 0 && old.expressions() != member.expressions());
    }

    /** Whether DDL has written the catalog's row of any column that is still there. */
    boolean hasAlteredColumns() {
        return !altered().isEmpty();
    }

    /**
     * Why any row may have changed, if one may. {@code rewritten} says that the table's rows were all written anew.
     *
     * <p>While a table that stands alone is attached to a parent, writes through that fire none of its statement
     * triggers. If it is detached again, all that is left is columns whose rows were written and say the same.
     */
    Optional<String> ofWholeTable(boolean rewritten) {
        if (!before.key().equals(after.key())
                || before.keyNames().isEmpty() != after.keyNames().isEmpty()) {
            return Optional.of("The table's primary key changed");
        }
        Map<Column, Column> altered = altered();
        boolean undone = rewritten
                ? altered.size() == before.columns().size()
                : altered.entrySet().stream()
                        .anyMatch(column -> column.getKey()
                                .definition()
                                .equals(column.getValue().definition()));
        return undone
                ? Optional.of("The table was altered in a way that its catalog no longer shows")
                : ofColumns(rewritten).entrySet().stream()
                        .filter(column ->
                                after.keyNames().contains(column.getKey()) && !isRenamedKey(column.getKey(), rewritten))
                        .map(Map.Entry::getValue)
                        .findFirst();
    }

    /** By name, the columns whose values may be others than the log tells, each with the cause. */
    Map<String, String> ofColumns(boolean rewritten) {
        Map<String, String> causes = new TreeMap<>();
        before.columns().stream()
                .filter(old -> after.column(old.name()).isEmpty())
                .forEach(old -> causes.put(old.name(), "The column " + old.name() + " was dropped or renamed"));
        for (Column column : after.columns()) {
            Column old = before.column(column.name()).orElse(null);
            if (old == null || old.number() != column.number()) {
                causes.put(column.name(), "The column " + column.name() + " was added or renamed");
            } else if (!column.readsLike(old) || old.obstacle() != column.obstacle()) {
                causes.put(column.name(), "The type of the column " + column.name() + " changed");
            } else if (rewritten && !old.stamp().equals(column.stamp())) {
                causes.put(column.name(), "The column " + column.name() + " was rewritten");
            }
        }
        return causes;
    }

    /** Every plan reads the key, but by whichever name it has. */
    private boolean isRenamedKey(String name, boolean rewritten) {
        Column column = after.column(name).orElseThrow();
        return !rewritten && before.columns().stream().anyMatch(column::readsLike);
    }

    /** Each as it was before and as it is. */
    private Map<Column, Column> altered() {
        Map<Column, Column> altered = new LinkedHashMap<>();
        before.columns()
                .forEach(old -> after.columns().stream()
                        .filter(column -> column.number() == old.number()
                                && !column.stamp().equals(old.stamp()))
                        .forEach(column -> altered.put(old, column)));
        return altered;
    }

    private List<Member> refiled(BiPredicate<Member, Member> condition) {
        return stayed.entrySet().stream()
                .filter(member -> member.getKey().file() != member.getValue().file()
                        && condition.test(member.getKey(), member.getValue()))
                .map(Map.Entry::getValue)
                .toList();
    }

    private static boolean hasSameTrigger(Member old, Member member, String name) {
        return Objects.equals(old.triggers().get(name), member.triggers().get(name));
    }
}
