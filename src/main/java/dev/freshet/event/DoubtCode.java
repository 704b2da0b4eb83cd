package dev.freshet.event;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import lombok.Getter;

/** Every reason to doubt a table or a column: what it does to the views that it concerns, what ends it, and how it reads. */
public enum DoubtCode {
    // These pass by themselves.
    LOADING(Effect.WAITS, "The table is being loaded from the source. %s"),
    MENDING(Effect.WAITS, "A verify has found rows that differ from the source, and has not finished."),
    COLUMN_LOADING(Effect.WAITS, Dependence.VALUES, End.LOAD, "is being loaded from the source"),
    DEFINITION_CHANGED(Effect.WAITS, "It has changed, and the query of %s is about to be resolved again."),
    ROWS_AWAITED(Effect.WAITS, "Some rows could not be taken from the stream, and are being fetched from the source."),
    VALUES_AWAITED(
            Effect.WAITS, "has values that the stream did not bring, and they are being fetched from the source"),
    DDL_AWAITED(
            Effect.WAITS,
            "DDL may have changed the table, and the mirror has not been compared with the source's catalog since."),
    CATALOG_UNREAD(Effect.WAITS, "The source's catalog has not been read yet."),
    UNKNOWN_PARTITION(Effect.WAITS, "Rows have come from %s, which may be a new partition of the table."),
    LOADED_AHEAD(Effect.WAITS, "The table was loaded as of the position %s, which the stream has not reached yet."),
    SOURCE_SNAPSHOTTING(Effect.WAITS, "The source %s has not finished its snapshot."),
    SOURCE_COMPACTED(
            Effect.WAITS,
            "The source %s is reading a stretch of its topics that was compacted, so its tables are right only once it has caught up."),
    SOURCE_LOST_RECORDS(
            Effect.WAITS, "The source %s has lost or skipped records, and is about to load its tables again."),
    SOURCE_COMMIT_INVISIBLE(
            Effect.WAITS,
            "The source %s has sent a commit that its own readers cannot see yet, as while it waits for a standby."),

    // What a source's catalog shows. These end with their cause.
    NO_REPLICA_IDENTITY(
            Effect.HOLDS,
            "%s is left out: %s has no replica identity, so its updates and deletes would fail if it were published. Give it a primary key, or run ALTER TABLE %s REPLICA IDENTITY FULL. With a virtual column, only a key will do."),
    IDENTITY_LACKS_KEY(
            Effect.HOLDS,
            "The replica identity of %s lacks part of the table's key, so a changed key would leave its old row behind. Run ALTER TABLE %s REPLICA IDENTITY FULL."),
    NOT_PUBLISHED(
            Effect.HOLDS,
            "%s is in no publication that the source reads, so its changes do not come. Run ALTER PUBLICATION %s ADD TABLE %s, as a role that owns both, or exclude the table."),
    UNLOGGED(Effect.HOLDS, "%s is unlogged, so PostgreSQL cannot publish its changes. Run ALTER TABLE %s SET LOGGED."),
    FOREIGN_TABLE(Effect.HOLDS, "%s is a foreign table, so PostgreSQL cannot publish its changes."),
    HYPERTABLE(
            Effect.HOLDS,
            "%s is a hypertable. TimescaleDB's compression deletes and inserts rows in the log although the table has not changed, so it cannot be mirrored."),
    EXCLUDED(Effect.HOLDS, "The source's include, exclude or topics leave the table out, so its changes do not come."),
    PARTITIONS_EXCLUDED(
            Effect.HOLDS,
            "Its partitions or heirs have topics of their own, and include or exclude leaves some of them out. Make include match their names too."),
    ROW_FILTER(
            Effect.HOLDS, "The publication sends only the rows with %s of %s. Take the filter off to mirror them all."),
    OPERATIONS_NOT_PUBLISHED(
            Effect.HOLDS,
            "The publication leaves out inserts, updates or deletes. Run ALTER PUBLICATION %s SET (publish = 'insert, update, delete, truncate')."),
    NAME_STILL_IN_USE(
            Effect.HOLDS,
            "The table %s was renamed to %s, and the connector may go on sending its rows under the old name. To make PostgreSQL send the new name, run ALTER TABLE %s ADD CONSTRAINT renamed CHECK (true) NOT VALID, and then drop that constraint."),
    DATABASE_ORDER(
            Dependence.DEFAULT_ORDER,
            "The query compares text by the database's own collation, which is another on the source. Name a collation in the query, or keep the views in a database that is made with: %s"),
    DATABASE_CASE(
            Dependence.DEFAULT_CASE,
            "The query tells capitals and letters by the database's own locale, which is another on the source. Name a collation in the query, or keep the views in a database that is made with: %s"),
    DATABASE_ENCODING(
            Dependence.ENCODING,
            "The query depends on the bytes of a text, and the source has another encoding. Keep the views in a database that is made with: %s"),
    DATE_STYLE(
            Dependence.DATE_STYLE,
            "The query turns a date into text, which the source prints in the style %s and this database in ISO. Use to_char."),
    TEXT_SEARCH_CONFIGURATION(
            Dependence.TEXT_SEARCH,
            "The query searches text with the source's own configuration %s. Make that here too, and name it in the query."),

    CITEXT_ON_PATH(
            Dependence.CITEXT,
            "The query compares citext without regard to case. The source does not, since that extension is not on its search path. Cast to text, or give the view a searchPath without %s."),

    // How a column differs from the source's. These end with their cause too.
    TYPE_MISSING(Effect.HOLDS, "has the type %s, which is %s here. %s"),
    COMPARES_OTHERWISE(
            Dependence.COMPARISON,
            "has a type or a collation that it lacks here, so the view may group, join, filter or sort otherwise. %s"),
    SORTS_OTHERWISE(Dependence.ORDER, "has an order that it lacks here, so the view may sort otherwise. %s"),
    OWN_CAST(
            Dependence.CAST,
            "has a type for which the source has a cast of its own, and this database has not. Write the cast's expression into the query"),
    CHANGED_BY_DEBEZIUM(
            Effect.HOLDS,
            "has a type whose values Debezium changes, at least as it is set up. Give the source a database connection"),
    IGNORES_CASE(
            Effect.HOLDS,
            Dependence.COMPARISON,
            End.ACKNOWLEDGE,
            "may ignore case and accents in MySQL, and does not here, so the view may group, join, filter or sort otherwise. Name a collation for it in the query, as in COLLATE \"C\", or acknowledge that its values are spelt alike"),

    // What a stream has failed to bring of a column.
    COLUMN_REPORTED(End.LOAD, "%s"),
    NOT_SENT(
            End.LOAD,
            "is not in the rows that the stream sends, so its values may be wrong. Give the source a database connection, or name it in skip-columns"),
    APPEARED(
            End.LOAD,
            "appeared with no DDL to say what the older rows hold in it. Here they hold NULL: acknowledge that, or load the table"),
    RETYPED(End.LOAD, "changed its type to %s, and nothing says what became of the older rows' values. Load the table"),
    NOT_REPRODUCIBLE(End.LOAD, "cannot be trusted until the table is loaded. %s"),
    ROUNDED_BY_LOAD(End.LOAD, "was loaded as %s, which may have rounded it. Load the table again"),
    NULL_MAY_HIDE(
            End.LOAD,
            "became NULL in an update, which is also how Debezium sends a large array that has not changed. Set REPLICA IDENTITY FULL, or give the source a database connection"),
    NULL_REPLACED(
            End.LOAD,
            "has a default, which the connector sends in place of NULL. Set replace.null.with.default=false on its converters (ignore.default.for.nullables=true on Confluent's Avro converter) and load the table, or give the source a database connection"),
    MAY_BE_UNSIGNED(
            End.LOAD,
            "has a negative value, which is wrong if it is a BIGINT UNSIGNED. Set the connector's column.propagate.source.type, or declare the column's type and encoding"),
    MAY_BE_ZERO_DATE(
            End.LOAD,
            "has the value 1970-01-01, which is also how Debezium sends a zero date. If MySQL has none there, declare the column's encoding"),
    EMPTY_NAME(
            End.LOAD,
            "has the type name and came empty, which is wrong unless the connector has include.unknown.datatypes"),

    // What a stream has failed to bring of a table.
    REPORTED(End.LOAD, "%s"),
    NO_ROW_YET(
            End.LOAD,
            "No row of the table has come yet. If it has any at the source, their records have expired, or the connector leaves it out or took no snapshot: load the table. If it has none, acknowledge that."),
    ROWS_NOT_SENT(
            End.LOAD,
            "The table has rows on the source, and none has come. Check that the connector captures it, then take a snapshot of it or load it."),
    NOT_CAPTURED(
            End.LOAD,
            "The table has changed on the source, and the stream has never brought a row of it. Add it to the connector's table.include.list, or exclude it here."),
    TOOK_UNSEEN_ROWS(
            End.LOAD,
            "It took the rows of %s, of which none ever came. If that was empty, acknowledge it. If the connector leaves it out, load this table."),
    START_EXPIRED(
            End.LOAD,
            "The start of the topic %s had expired when it was first read, so the table may lack rows. Load it, or acknowledge that it is whole."),
    UNANNOUNCED_PARTITIONS(
            End.LOAD,
            "It seems to be a partitioned table or a parent whose changes come under other names, so it no longer changes here. Install the source script, set the connector's publish.via.partition.root, or give the source a database connection."),
    CHANGE_DISAGREED(
            End.LOAD,
            "A change disagreed with the row that the mirror had, as after a truncate that was not sent, so the table may be incomplete. Load it again."),
    DELETED_ROW_MISSING(
            End.LOAD,
            "A row that the source deleted was not in the mirror, so the table may be incomplete. Load it again."),
    KEY_NOT_UNIQUE(
            End.LOAD,
            "Its rows were told apart by (%s), which is not unique on the source, so some may be lost. Load the table."),
    PART_OF_SHARD(End.LOAD, "It has got rows of %s, of which only a share was kept. Load the table."),
    OTHER_SHARD(End.LOAD, "The table was filled as another shard. Load it, or reset the source."),
    CASCADES(
            End.ACKNOWLEDGE,
            "The table may have a cascading foreign key that the service does not know, and MySQL leaves what that does out of its binlog. Reset the source, or acknowledge that it has none."),
    CASCADE_UNKNOWN(
            End.LOAD,
            "A cascading foreign key may have changed its rows, and that could not be repeated here, since %s. Load the table."),
    PARENT_NOT_MIRRORED(
            Effect.HOLDS,
            "A cascading foreign key ties its rows to those of %s, whose changes do not all come. Mirror that table whole, or acknowledge that its mirror lacks nothing."),
    XA_PREPARED(
            End.LOAD,
            "An XA transaction has written the table. Its rows are sent when it is prepared, and stay here if it is rolled back. Acknowledge that it has committed, or load the table."),
    XA_ROLLED_BACK(
            End.LOAD,
            "An XA transaction was rolled back after its rows were sent, and Canal does not say which they were. Load the tables that it wrote, then acknowledge."),
    DDL_OUTSIDE_TRANSACTION(
            End.LOAD,
            "Rows were removed by DDL that came outside its transaction, as from Debezium before 3.0, and so perhaps out of order. Upgrade the connector, and load the table."),
    DDL_UNORDERED(
            End.LOAD,
            "DDL changed the table, and nothing orders it against the rows. Load the table. With a transaction-topic, DDL is ordered."),
    DDL_LATE(End.LOAD, "DDL came after later changes were published, and was not applied to its rows. Load the table."),
    TRANSACTION_MOVED(
            End.LOAD,
            "A transaction came again at other positions, so rows of it that are alike may have been miscounted. Load the table."),
    SNAPSHOT_KEY_DIFFERS(End.LOAD, "A new snapshot has another key, so some of its rows may be lost. Load the table."),
    SNAPSHOT_REPEATED(
            End.LOAD, "A snapshot started over at the same position, so rows of the table have come twice. Load it."),
    SNAPSHOT_ABANDONED(
            End.LOAD,
            "A snapshot began before the last one was seen to end, and brought no row of the table, which is now empty here. If it has rows at the source, load it. If not, acknowledge that."),
    SNAPSHOT_SKIPPED_TABLE(
            End.LOAD,
            "A new snapshot brought no row of the table. If it is empty at the source, its rows here are old: load it. If the snapshot left it out, acknowledge that."),
    SNAPSHOT_OVERLAPPED(
            End.LOAD, "A snapshot in mid-stream may have doubled rows that were written while it ran. Load the table."),
    INCREMENTAL_SNAPSHOT_OVERLAPPED(
            End.LOAD,
            "An incremental snapshot ran while rows were truncated or dropped, and may have brought some back. Load the table."),
    TOMBSTONE_AFTER_LOAD(
            End.LOAD,
            "A tombstone of a compacted topic may have deleted a row that was loaded later. Load the table again."),
    DIFFERS(End.LOAD, "A verify found %s rows that differ from the source, and has not mended them. Load the table."),
    EDITED(
            End.LOAD,
            "Somebody has written to the mirror by hand. Verify or load the table, or acknowledge that it is right."),
    SOURCE_MESSAGES_NOT_READ(
            End.ACKNOWLEDGE,
            "A transaction held logical messages, and the source does not subscribe to the message topic: partition DDL and column changes are missed. Subscribe to it, load the tables, and acknowledge."),
    SOURCE_TRANSACTION_LATE(
            End.ACKNOWLEDGE,
            "A transaction came after later DDL was published, so the tables of that DDL may be wrong. Load them, then acknowledge."),
    SOURCE_RESET(End.ACKNOWLEDGE, "The source %s was reset, and has published nothing since. Resume it."),

    // What keeps a table in place from being logged or read. These end with their cause.
    TABLE_NOT_OWNED(
            Effect.STOPS,
            "The service's role does not own %s, or may not use its schema, so it cannot keep triggers on it. Run GRANT with the owner's role for the service's."),
    ROW_SECURITY(
            Effect.STOPS,
            "Row-level security hides rows of the table from the service's role, while triggers would log them all. Run ALTER TABLE %s NO FORCE ROW LEVEL SECURITY, or give the role BYPASSRLS."),
    TABLE_UNLOGGED(
            Effect.STOPS,
            "%s is unlogged, so a crash would empty it and fire no trigger. Run ALTER TABLE %s SET LOGGED."),
    FOREIGN_MEMBER(
            Effect.STOPS,
            "Its partition or heir %s is a foreign table, whose rows can change with no trigger firing here."),
    OTHER_STORAGE(
            Effect.STOPS,
            "%s is a hypertable or is not stored as a heap, so its rows can change with no trigger firing."),
    COLUMN_NOT_LOGGABLE(Effect.STOPS, "cannot be logged, since %s"),

    // What a view itself has.
    RETAINED_ROWS_UNKNOWN(
            End.ACKNOWLEDGE,
            "The rows that %s retains of %s may lack changes, since %s. To keep them as they are, acknowledge the table's source, or the table itself if it is in place."),
    DEFINITION_BROKEN(Effect.STOPS, "It has changed, and the query of %s cannot follow that. %s"),
    CODE_CHANGED(
            Effect.STOPS,
            "It has changed on the source, and code crosses from there only at an admin's request. Save the view %s again, or give the source trust-functions."),
    UPSTREAM_PAUSED(
            Effect.HOLDS,
            "The view is paused and has changes to take, so its rows are older than the others that %s reads. Resume it."),

    // The user has chosen these, or the rows are right once the stream is quiet.
    DEAD_LETTERS(
            Effect.WARNS,
            Dependence.VALUES,
            End.LOAD,
            "%s skipped records (dead letters) may have changed the table, so its rows may be wrong."),
    SOURCE_RELEASED(
            Effect.WARNS,
            Dependence.VALUES,
            End.ACKNOWLEDGE,
            "The source was released from waiting for %s, so its tables may be wrong."),
    NO_ROW_KEYS(
            Effect.WARNS,
            Dependence.VALUES,
            End.LOAD,
            "The table has no key and its rows carry no _tidb.rowkey, so a replay by TiCDC would double rows. Set the changefeed's output-row-key."),
    REPLAY_DOUBLES(
            Effect.CAVEAT,
            "The table has no key and its stream no commit positions, so a producer's replay would double rows."),
    SOURCE_MARKS_NO_TRANSACTIONS(
            Effect.CAVEAT,
            "The source %s marks no transactions, so a view may show part of one, and nothing orders its Kafka partitions.");

    /** What becomes of a view that the doubt concerns. */
    public enum Effect {
        /** The doubt will pass. The view's tasks wait for that. */
        WAITS,
        /** It will not pass by itself. A new view is refused and an existing one is held, unless it has {@code allowInexact}. */
        HOLDS,
        /** The same, whatever the view's options say: its changes are not known at all. */
        STOPS,
        /** The view moves, with a warning. */
        WARNS,
        /** The same, where the warning follows from the set-up and calls for no action. */
        CAVEAT
    }

    public enum End {
        /** The doubt lasts as long as its cause does, whatever an operator says. */
        CAUSE,
        /** A load ends it, and so does the action {@code acknowledge}. */
        LOAD,
        ACKNOWLEDGE
    }

    @Getter
    private final Effect effect;

    @Getter
    private final Dependence concerns;

    @Getter
    private final End end;

    private final String sentence;

    DoubtCode(Effect effect, String sentence) {
        this(effect, Dependence.VALUES, End.CAUSE, sentence);
    }

    DoubtCode(Dependence concerns, String sentence) {
        this(Effect.HOLDS, concerns, End.CAUSE, sentence);
    }

    DoubtCode(End end, String sentence) {
        this(Effect.HOLDS, Dependence.VALUES, end, sentence);
    }

    DoubtCode(Effect effect, Dependence concerns, End end, String sentence) {
        this.effect = effect;
        this.concerns = concerns;
        this.end = end;
        this.sentence = sentence;
    }

    public Doubt of(Object... arguments) {
        return new Doubt(this, Stream.of(arguments).map(String::valueOf).toList());
    }

    /** Whether all tables of a source have it together. */
    public boolean isOfSource() {
        return name().startsWith("SOURCE_");
    }

    /** Whether it says that rows of a mirror may be wrong or missing, and so goes along when they move to another mirror. */
    public boolean followsRows() {
        return end == End.LOAD
                && switch (this) {
                    // These say only that nothing comes under the table's name.
                    case NO_ROW_YET, ROWS_NOT_SENT, NOT_CAPTURED, UNANNOUNCED_PARTITIONS -> false;
                    // Only the backfill of the mirror that has it would end it.
                    case COLUMN_LOADING -> false;
                    default -> true;
                };
    }

    String sentence(List<String> arguments) {
        return String.format(Locale.ROOT, sentence, arguments.toArray());
    }
}
