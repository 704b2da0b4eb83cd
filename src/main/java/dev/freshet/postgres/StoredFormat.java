package dev.freshet.postgres;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/**
 * One kind of document in the control tables, stored as {@code {"version": 1, "value": ...}}. *
 * <p>Every stored record names its fields with {@code @JsonProperty}, so that a rename in Java changes no document. A new field whose
 * absence means something needs no new version. Any other change does, with a migration that converts the older documents.
 */
public final class StoredFormat<T> {
    private static final JsonMapper MAPPER = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .disable(MapperFeature.USE_GETTERS_AS_SETTERS)
            .changeDefaultVisibility(visibility -> visibility.withIsGetterVisibility(Visibility.NONE))
            .build();

    private final String name;
    private final int version;
    private final String start;
    private final ObjectReader reader;
    private final ObjectWriter writer;

    private StoredFormat(String name, int version, JavaType type) {
        this.name = name;
        this.version = version;
        this.start = "{\"version\":" + version + ",\"value\":";
        this.reader = MAPPER.readerFor(type);
        this.writer = MAPPER.writerFor(type);
    }

    public static <T> StoredFormat<T> of(String name, int version, Class<T> type) {
        return new StoredFormat<>(name, version, MAPPER.constructType(type));
    }

    public static <T> StoredFormat<List<T>> listOf(String name, int version, Class<T> element) {
        return new StoredFormat<>(name, version, MAPPER.getTypeFactory().constructCollectionType(List.class, element));
    }

    public String write(T value) {
        return start + writer.writeValueAsString(value) + "}";
    }

    /** The SQL for a document, given that for the JSON of its value. */
    public String around(String value) {
        return Sql.literal(start) + " || " + value + " || '}'";
    }

    public T read(String document) {
        if (!document.startsWith(start)) {
            throw new IllegalStateException(
                    "A stored " + name + " is not of version " + version + ", the one that this release reads.");
        }
        return reader.readValue(document.substring(start.length(), document.length() - 1));
    }

    JavaType type() {
        return reader.getValueType();
    }

    @Override
    public String toString() {
        return name + "/" + version;
    }
}
