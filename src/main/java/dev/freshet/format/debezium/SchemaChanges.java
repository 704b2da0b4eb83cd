package dev.freshet.format.debezium;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Change;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Event;
import dev.freshet.event.TableChange;
import dev.freshet.format.TableRules;
import dev.freshet.format.ValueRules;
import dev.freshet.format.json.JsonInput;
import dev.freshet.format.mysql.MysqlDdl;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The records of MySQL's schema change topic. */
record SchemaChanges(TableRules tables, ValueRules values, DebeziumTopics topics) {
    private static final Pattern TABLE_ID = Pattern.compile("\"([^\"]*)\"\\.\"([^\"]*)\"");

    List<Event> read(Payload payload, String ddl) {
        if (payload.position() == null) {
            throw JsonInput.bad(
                    "The record holds DDL with no position in a binlog. Only MySQL's and MariaDB's is read, so leave its topic out of the source");
        }
        Matcher id = TABLE_ID.matcher(requireNonNullElse(payload.ddlTable, ""));
        TableName named = id.lookingAt()
                ? new TableName(id.group(1), id.group(2))
                : new TableName(requireNonNullElse(payload.ddlDatabase, ""), "");
        List<Change> changes = new ArrayList<>();

        for (TableChange change : new MysqlDdl(named, values, MysqlDdl.Dialect.MYSQL).read(ddl)) {
            follow(change, payload)
                    .flatMap(each -> tables.localize(each).stream())
                    .forEach(changes::add);
        }
        if (changes.isEmpty()) {
            return List.of();
        }
        if (!payload.isOfSnapshot()) {
            return List.of(new Event.Changes(changes, order(payload, ddl), ddl));
        }
        // A snapshot's tables are made ahead of its rows. What it says of those that exist must wait for the DDL that
        // came before it.
        return List.of(
                new Event.Changes(changes, Event.Order.AHEAD, ddl),
                new Event.Changes(
                        changes.stream().flatMap(SchemaChanges::restated).toList(), order(payload, ddl), ddl));
    }

    private static Stream<Change> restated(Change change) {
        return change instanceof TableChange.CreateTable create
                ? Stream.of(
                        new TableChange.CreateTable(create.table(), create.definition(), create.partitions(), false)
                                .with(create.foreignKeys()),
                        new TableChange.Repartition(
                                create.table(), create.definition().partitioning(), create.partitions()))
                : Stream.of(change);
    }

    /** A statement about several tables comes as a record for each, all at one position. A replay from another server has only the same GTID. */
    static Event.Order order(Payload payload, Object content) {
        long time = requireNonNullElse(payload.sourceTime, 0L);
        return Event.Order.statement(
                requireNonNull(payload.position()),
                time,
                Sql.digest((payload.gtid == null ? payload.position() : payload.gtid) + "\0" + time + "\0" + content));
    }

    private Stream<TableChange> follow(TableChange change, Payload payload) {
        if (change instanceof TableChange.CreateTable || change instanceof TableChange.CreateTableLike) {
            // The connector sends the DDL of tables whose rows it leaves out, too.
            // Unwrapped rows are found by their record's key, which may be one that the table has not.
            boolean keyless = topics.flat()
                    && change instanceof TableChange.CreateTable made
                    && made.definition().key().isEmpty();
            return keyless || !topics.delivers(payload, change.table())
                    ? Stream.of()
                    : Stream.of(change, new TableChange.Warning(change.table(), DoubtCode.NO_ROW_YET.of()));
        }
        if (change instanceof TableChange.RenameTable rename
                && !rename.table().schema().isEmpty()
                && topics.delivers(payload, rename.table()) != topics.delivers(payload, rename.to())) {
            // A mirror whose rows never come would keep transactions waiting.
            return Stream.of(
                    topics.delivers(payload, rename.table())
                            ? new TableChange.DropTable(rename.table())
                            : new TableChange.Unreproducible(
                                    rename.to(),
                                    "It took the rows of " + rename.table() + ", whose topic the source does not read",
                                    TableChange.Unreproducible.Matters.ALWAYS));
        }
        // A snapshot begins with a DROP of every table, which the source never ran.
        return payload.isOfSnapshot() && !(change instanceof TableChange.Warning) ? Stream.of() : Stream.of(change);
    }
}
