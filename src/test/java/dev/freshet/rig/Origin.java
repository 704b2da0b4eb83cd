package dev.freshet.rig;

/** The database in which a test writes the tables that views read. It is the oracle for those views. */
public interface Origin {
    Service service();

    Db db();

    /** Waits until a task would see everything that has been committed. */
    void sync();

    /** A new schema, in which the statements run with {@code shop} standing for it. */
    default String newSchema(String statements) {
        String schema = Servers.name("s");
        db().execute("CREATE SCHEMA %s; %s"
                .formatted(schema, statements.replace("CREATE SCHEMA shop;", "").replaceAll("\\bshop\\b", schema)));
        return schema;
    }
}
