package dev.freshet.rig;

import dev.freshet.format.json.JsonInput;
import java.util.List;

/** Records as TiCDC writes them, for tables of the schema {@code shop} with the integer columns id and v. */
public final class Ticdc {
    public static final String SOURCE = "format: canal-json, watermarks: true";

    private Ticdc() {}

    /** The row key is for a table with no primary key. */
    public static String row(
            String table, String type, long commit, List<Integer> row, List<Integer> old, String rowKey) {
        return ("{\"id\":0,\"database\":\"shop\",\"table\":\"%s\",\"pkNames\":%s,\"isDdl\":false,\"type\":\"%s\",\"mysqlType\":{\"id\":\"int\",\"v\":\"int\"},"
                        + "\"old\":%s,\"data\":%s,\"_tidb\":{\"commitTs\":%d%s}}")
                .formatted(
                        table,
                        table.equals("keyed") ? "[\"id\"]" : "[]",
                        type,
                        image(old),
                        image(row),
                        commit,
                        rowKey == null ? "" : ",\"rowkey\":\"" + rowKey + "\"");
    }

    public static String row(String table, String type, long commit, int id, int v) {
        return row(table, type, commit, List.of(id, v), null, null);
    }

    public static String ddl(String table, long commit, String sql) {
        return "{\"database\":\"shop\",\"table\":\"%s\",\"isDdl\":true,\"type\":\"QUERY\",\"sql\":%s,\"_tidb\":{\"commitTs\":%d}}"
                .formatted(table, JsonInput.quote(sql), commit);
    }

    public static String watermark(long position) {
        return "{\"database\":\"\",\"table\":\"\",\"isDdl\":false,\"type\":\"TIDB_WATERMARK\",\"_tidb\":{\"watermarkTs\":"
                + position + "}}";
    }

    private static String image(List<Integer> row) {
        return row == null ? "null" : "[{\"id\":\"" + row.get(0) + "\",\"v\":\"" + row.get(1) + "\"}]";
    }
}
