package dev.freshet.mirror.infer;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partitioning;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableOrigin;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.Declaration;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.ddl.ColumnDdl;
import dev.freshet.mirror.ddl.Conversions;
import dev.freshet.mirror.ddl.PartitionDdl;
import dev.freshet.mirror.ddl.Reshape;
import dev.freshet.mirror.ddl.TableDdl;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.TableName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;

/** A table that exists learns from its CREATE what its rows did not tell. What the source script announces outranks them. */
@RequiredArgsConstructor
public final class DescribeTable {
    private final Database database;
    private final CachedMirrors mirrors;
    private final TableDdl tables;
    private final ColumnDdl columns;
    private final PartitionDdl partitions;
    private final Function<TableName, Declaration> declared;

    /** Creates a mirror from a CREATE TABLE, or corrects an existing one by it. One that a load or a snapshot has overtaken keeps its later columns. */
    public void apply(TableChange.CreateTable create, Predicate<Mirror> overtaken) {
        Mirror mirror = mirrors.find(create.table()).orElse(null);
        if (mirror != null && create.mayDoNothing()) {
            return;
        }
        TableDefinition stated = create.definition();
        boolean blank = mirror != null
                && !mirror.described()
                && mirror.loadedAt() == null
                && mirror.snapshot() == null
                && mirrors.isEmpty(mirror);
        if (mirror == null || (blank && new Declaration(stated, create.partitions(), null, true).isWhole())) {
            // After a reset the stream is read from its beginning, where the table may have been another.
            Optional.ofNullable(mirror).ifPresent(tables::drop);
            // MySQL's DDL does not know of a key that the configuration gives a table with none.
            List<String> key = stated.key().isEmpty() && create.announced() == null
                    ? declared.apply(create.table()).definition().key()
                    : stated.key();
            partitions.createTable(create.table(), stated.withKey(key), create.partitions(), !create.mayDoNothing());
        } else {
            if (create.announced() != null && !overtaken.test(mirror)) {
                mirror = correctColumns(correctKey(mirror, stated.key(), create.announced()), stated);
            }
            describe(mirror, create);
        }
        if (create.announced() != null) {
            Mirror known = mirrors.find(create.table()).orElseThrow();
            known = known.origin() == null ? mirrors.save(known.withOrigin(TableOrigin.ANNOUNCED)) : known;
            if (create.announced().filled()
                    && known.snapshot() == null
                    && known.loadedAt() == null
                    && mirrors.isEmpty(known)) {
                mirrors.addDoubt(known, DoubtCode.ROWS_NOT_SENT.of());
            }
        }
    }

    /** Gives an existing mirror the source types, the key and the partitions that a CREATE TABLE states. It refuses one that contradicts the mirror. */
    private void describe(Mirror mirror, TableChange.CreateTable create) {
        TableDefinition stated = create.definition();
        boolean ofSnapshot =
                !create.ifAbsent() && stated.columns().stream().anyMatch(column -> column.sourceType() != null);
        if (!create.ifAbsent()
                && !ofSnapshot
                && !(stated.typed().equals(mirror.definition().typed())
                        && stated.key().equals(mirror.key()))) {
            throw ValueRules.refusal(mirror.name() + " exists with other columns or another key. Drop it first.");
        }
        List<ColumnDefinition> merged = mirror.columns().stream()
                .map(column -> stated.column(column.name())
                        .filter(given -> column.sourceType() == null && given.sourceType() != null)
                        .map(given -> new ColumnDefinition(
                                column.name(),
                                column.type(),
                                column.defaultValue(),
                                given.sourceType(),
                                column.origin(),
                                given.mismatch(),
                                column.doubt()))
                        .orElse(column))
                .toList();
        Mirror described = mirrors.save(UnannouncedPartitions.cleared(mirror)
                .withDefinition(mirror.definition().withColumns(merged))
                .withDescribed(true));
        if (!mirror.described() && !stated.key().isEmpty()) {
            described = tables.changeKey(described, stated.key());
        }
        if (ofSnapshot && mirror.described()) {
            described = followSnapshotDefinition(described, stated);
        }
        Partitioning known = mirror.definition().partitioning();
        if (stated.partitioning() != null
                && (known == null
                        || (known.equals(Partitioning.OPAQUE)
                                && mirror.partitions().isEmpty()))) {
            partitions.setPartitioning(described, stated.partitioning(), create.partitions());
        }
    }

    /** Gives a mirror the types and the key that a new snapshot of MySQL states, with doubts. That may follow a gap with DDL in it. */
    private Mirror followSnapshotDefinition(Mirror mirror, TableDefinition stated) {
        TableDefinition own = mirror.definition();
        List<ColumnDefinition> wanted = own.columns().stream()
                .map(known -> stated.column(known.name())
                        .filter(column -> Conversions.mayChangeValues(known.type(), column.type())
                                && !Conversions.isWider(column.type(), known.type())
                                && !Objects.equals(known.sourceType(), column.sourceType()))
                        .map(column -> column.doubted(DoubtCode.RETYPED.of(column.type())))
                        .orElse(known))
                .toList();
        boolean otherKey = !Set.copyOf(stated.key()).equals(Set.copyOf(own.key()))
                && declared.apply(mirror.name()).definition().key().isEmpty();
        Mirror changed = new Reshape(tables, columns)
                .to(mirror, own.withColumns(wanted).withKey(otherKey ? stated.key() : own.key()));
        return otherKey ? mirrors.addDoubt(changed, DoubtCode.SNAPSHOT_KEY_DIFFERS.of()) : changed;
    }

    /**
     * Replaces a mirror's key with the announced one, if its own is not unique on the source. Debezium's record key may be a partial, a
     * nullable or a deferrable index.
     */
    private Mirror correctKey(Mirror mirror, List<String> stated, TableChange.CreateTable.Announced announced) {
        Set<String> own = Set.copyOf(mirror.key());
        Predicate<List<List<String>>> holds = keys -> keys.stream().anyMatch(own::containsAll);
        if (own.isEmpty()
                || holds.test(announced.unique())
                || !declared.apply(mirror.name()).definition().key().isEmpty()) {
            return mirror;
        }
        boolean onlySnapshot = mirror.snapshot() != null && !mirror.snapshot().changedSince();
        Mirror corrected = tables.changeKey(mirror, stated);
        return mirrors.isEmpty(corrected) || (onlySnapshot && holds.test(announced.uniqueAtCommit()))
                ? corrected
                : mirrors.addDoubt(corrected, DoubtCode.KEY_NOT_UNIQUE.of(String.join(", ", mirror.key())));
    }

    /** Adds the announced columns that a mirror lacks, and retypes or doubts those that came as strings. */
    private Mirror correctColumns(Mirror mirror, TableDefinition stated) {
        Map<String, ColumnDefinition> wanted = new LinkedHashMap<>();
        mirror.columns().forEach(column -> wanted.put(column.name(), column));
        Map<String, Doubt> mismatches = new LinkedHashMap<>();
        for (ColumnDefinition column : stated.columns()) {
            ColumnDefinition own = wanted.get(column.name());
            Optional.ofNullable(column.mismatch()).ifPresent(mismatch -> mismatches.put(column.name(), mismatch));
            if (own == null) {
                wanted.put(column.name(), mirrors.isEmpty(mirror) ? column : column.doubted(DoubtCode.NOT_SENT.of()));
            } else if (own.typed().type().element().isString()
                    && !column.typed().type().element().isString()) {
                if (canBecomeNumeric(mirror, column)) {
                    wanted.put(column.name(), column);
                } else {
                    mismatches.put(
                            column.name(),
                            DoubtCode.TYPE_MISSING.of(column.type(), "text", "Give the source a database connection"));
                }
            }
        }
        Mirror corrected = new Reshape(tables, columns).toColumns(mirror, List.copyOf(wanted.values()));
        mismatches.forEach((column, mismatch) -> mirrors.addMismatch(corrected, column, mismatch));
        return mirrors.find(mirror.name()).orElseThrow();
    }

    /** Returns whether a column that came as strings, as a domain's numbers do, converts to its stated numeric type. One that DDL has described stays, since views may rely on it. */
    private boolean canBecomeNumeric(Mirror mirror, ColumnDefinition stated) {
        try {
            return !mirror.described()
                    && stated.typed().type().base().equals("numeric")
                    && database.callAndRollBack(() -> columns.convertExactly(mirror, stated))
                            .definition()
                            .column(stated.name())
                            .isPresent();
        } catch (RuntimeException error) {
            if (!SqlErrors.isPermanent(error)) {
                throw error;
            }
            return false;
        } finally {
            mirrors.forget();
        }
    }
}
