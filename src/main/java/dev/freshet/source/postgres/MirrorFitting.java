package dev.freshet.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.CatalogTable;
import dev.freshet.mirror.FitCatalog;
import dev.freshet.mirror.LoadCauses;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorInUse;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.mirror.MirrorWriters;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Progress;
import dev.freshet.source.publish.SourceAccess;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.Copy;
import dev.freshet.source.state.ErrorPolicy;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.Watches;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Makes a source's mirrors what one reading of its catalog says, once the stream has caught up with that reading. Each table that is
 * made or dropped holds locks until the commit, and the server's lock table is small, so this takes as many transactions as it needs.
 */
final class MirrorFitting {
    private static final int TABLES_AT_ONCE = 50;

    private final Source source;
    private final SourceDatabase remote;
    private final SourceAccess access;
    private final Marking marking;
    private final Database database;
    private final Locks locks;
    private final Mirrors mirrors;
    private final MirrorWriters writers;
    private final SourceStates states;
    private final Copies copies;
    private final Watches watches;

    MirrorFitting(
            Source source,
            SourceDatabase remote,
            SourceAccess access,
            Marking marking,
            Database database,
            Locks locks,
            Mirrors mirrors,
            MirrorWriters writers,
            SourceStates states,
            Copies copies,
            Watches watches) {
        this.source = source;
        this.remote = remote;
        this.access = access;
        this.marking = marking;
        this.database = database;
        this.locks = locks;
        this.mirrors = mirrors;
        this.writers = writers;
        this.states = states;
        this.copies = copies;
        this.watches = watches;
    }

    /** Returns what could not be done; or nothing at all if the script's DDL has changed a mirror meanwhile, and so may be newer than the catalog. */
    Optional<List<String>> apply(CatalogChange change, SourceCatalog catalog, MirrorModel model) {
        Run run = new Run(change, catalog, model);
        List<Consumer<Run.Batch>> steps = new ArrayList<>();
        change.gone().forEach(mirror -> steps.add(batch -> batch.drop(mirror)));
        steps.add(Run.Batch::rename);
        change.changed().forEach(table -> steps.add(batch -> batch.fit(table)));
        for (int from = 0; from < steps.size(); from += TABLES_AT_ONCE) {
            List<Consumer<Run.Batch>> some = steps.subList(from, Math.min(steps.size(), from + TABLES_AT_ONCE));
            if (!locks.patiently(() -> run.take(some))) {
                return Optional.empty();
            }
        }
        return Optional.of(List.copyOf(run.failures));
    }

    /** Lets the views go on that a publish has left waiting, unless their tables have changed again. */
    void confirm() {
        if (!states.of(source).progress().isConfirmed()) {
            locks.patiently(() -> {
                mirrors.lockSource(source.id());
                Progress progress = states.of(source).progress();
                SourceAccess.Reading reading = access.read(mirrors.ofSource(source.id()));
                progress.confirm(reading.changedLogs(), List.of(), reading.unseen());
                states.save(source, progress);
                return true;
            });
        }
    }

    private final class Run {
        final CatalogChange change;
        final SourceCatalog catalog;
        final MirrorModel model;
        final Set<String> failures = new LinkedHashSet<>();

        /** The names that a mirror which could not be dropped or renamed still has. */
        final Set<TableName> blocked = new HashSet<>();

        List<Mirror> expected;

        Run(CatalogChange change, SourceCatalog catalog, MirrorModel model) {
            this.change = change;
            this.catalog = catalog;
            this.model = model;
            this.expected = change.mirrors();
        }

        boolean take(List<Consumer<Batch>> steps) {
            mirrors.lockSource(source.id());
            marking.going();
            if (!CatalogChange.areAlike(expected, mirrors.ofSource(source.id()))) {
                return false;
            }
            Batch batch = new Batch();
            steps.forEach(step -> step.accept(batch));
            List<Mirror> fitted = mirrors.ofSource(source.id());
            database.afterCommit(() -> expected = fitted);
            watches.wake(source);
            return true;
        }

        /** One transaction. */
        final class Batch {
            final MirrorWriter writer = writers.open(source.id(), source.format(), Map.of(), source.shards());
            final Set<String> strays = watches.of(source).strays();

            void drop(Mirror mirror) {
                // Its doubts may be newer than the reading.
                if (!attempt(
                        mirror.name(), false, () -> mirrors.find(mirror.name()).ifPresent(writer.catalog()::drop))) {
                    blocked.add(mirror.name());
                }
            }

            void rename() {
                Map<Mirror, TableName> names = new LinkedHashMap<>();
                change.renamed()
                        .forEach((mirror, to) ->
                                names.put(mirrors.find(mirror.name()).orElseThrow(), to));
                if (!names.isEmpty()
                        && !attempt(
                                names.keySet().iterator().next().name(),
                                false,
                                () -> writer.catalog().rename(names))) {
                    blocked.addAll(names.values());
                }
            }

            void fit(CatalogTable table) {
                // Asked under the lock. A new partition may take the range of a dropped one, and rows of it that are
                // published by now
                // go with the drop.
                LoadCauses causes =
                        new LoadCauses(remote.filled(change.newMembers(table).toList()), strays);
                boolean onlyDemand = change.mirrorOf(table)
                        .filter(mirror -> mirror.isOnDemand()
                                && requireNonNull(mirror.origin()).version()
                                        == table.origin().version())
                        .isPresent();
                if (!blocked.contains(table.name()) && attempt(table.name(), onlyDemand, () -> fit(table, causes))) {
                    watches.forgetStrays(
                            source,
                            table.origin().members().stream()
                                    .map(member -> member.name().toString())
                                    .filter(strays::contains)
                                    .toList());
                }
            }

            private void fit(CatalogTable table, LoadCauses causes) {
                Optional<Mirror> known = mirrors.find(table.name()).filter(mirror -> mirror.sourceId() == source.id());
                boolean loading = known.map(copies::of).map(Copy::load).isPresent();
                FitCatalog.Fitted fitted = writer.catalog().fit(table, causes, loading);
                Mirror mirror = fitted.mirror();
                boolean merged = settleUnknownPartitions(table, mirror);
                if (model.sendsViaRoot()
                        && mirror.definition().partitioning() != null
                        && known.map(Mirror::catalogued)
                                .filter(origin ->
                                        origin.version() != table.origin().version())
                                .isPresent()
                        && access.read(List.of(mirror)).changed().isEmpty()) {
                    writer.unknownPartitions()
                            .dropOrphans(
                                    mirrors.find(mirror.name()).orElseThrow(),
                                    known.flatMap(old -> causes.ofDropped(old, table))
                                            .orElse(null));
                }
                boolean made =
                        known.filter(old -> old.log().equals(mirror.log())).isEmpty();
                // Its rows came from the stream alone; or the source has written it, and the stream has never brought a
                // row of it.
                boolean unproven = known.map(Mirror::catalogued)
                                .map(TableOrigin::writes)
                                .filter(writes -> !writes.equals(table.origin().writes()))
                                .isPresent()
                        && !mirror.has(DoubtCode.NOT_CAPTURED);
                boolean adopted = known.filter(old -> old.catalogued() == null).isPresent();
                boolean altered = known.filter(table::isMirroredBy).isEmpty();
                copies.change(mirror, copy -> {
                    if (fitted.load() != null || merged || (altered && copy.isDirect())) {
                        return copy.needingLoad(requireNonNullElse(fitted.load(), "DDL has changed the table"), made);
                    }
                    if (fitted.widened()) {
                        return copy.needingFill();
                    }
                    Copy going = altered ? copy.released() : copy;
                    return (adopted || unproven) && !copy.isPending()
                            ? going.needingVerify(adopted ? Copy.Verify.REPAIR : Copy.Verify.PROBE)
                            : going;
                });
            }

            private boolean settleUnknownPartitions(CatalogTable table, Mirror mirror) {
                if (!mirror.has(DoubtCode.UNKNOWN_PARTITION)) {
                    return false;
                }
                watches.ask(source);
                return writer.unknownPartitions()
                        .settle(
                                mirror,
                                change.mirrorOf(table).map(Mirror::doubts).orElse(List.of()),
                                stray -> catalog.tables().stream()
                                        .flatMap(each -> each.members().stream())
                                        .filter(member -> !member.detached())
                                        .anyMatch(member -> stray.oid() == 0
                                                ? model.rules()
                                                        .mirror(member.qualified())
                                                        .equals(stray.name())
                                                : member.oid() == stray.oid()),
                                source.readsSlot()
                                        && remote.with(new Publication(
                                                requireNonNull(source.publication()), source.slot())::isOurs));
            }

            /** One table that cannot follow holds up no other. Its mirror stands still, and its views wait, until a later look gets through.
             * But if the table is unchanged, and {@code onlyDemand} has changed for its columns, a mirror that is in use goes on as it is. */
            private boolean attempt(TableName table, boolean onlyDemand, Runnable work) {
                try {
                    return database.attempt(() -> {
                        work.run();
                        return true;
                    });
                } catch (RuntimeException error) {
                    if (!(error instanceof MirrorInUse) && !ErrorPolicy.isRecordsFault(error)) {
                        throw error;
                    }
                    writer.forget();
                    String cause = error instanceof MirrorInUse
                            ? requireNonNull(error.getMessage())
                            : SqlErrors.message(error);
                    failures.add("The mirror of " + table + " cannot follow the source's catalog: " + cause);
                    writer.receiving(table)
                            .filter(any -> !(onlyDemand && error instanceof MirrorInUse))
                            .ifPresent(mirror ->
                                    copies.change(mirror, copy -> copy.needingLoad("DDL has changed the table", true)));
                    return false;
                }
            }
        }
    }
}
