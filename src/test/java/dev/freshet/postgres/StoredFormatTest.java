package dev.freshet.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.freshet.event.Doubt;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.rig.Api;
import dev.freshet.rig.Folders;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JavaType;

/** Holds the names in stored documents, which {@code stored-names.txt} lists. A released line changes only with its document's version, and a migration. */
class StoredFormatTest {

    private final Set<String> found = new TreeSet<>();

    @Test
    void everyStoredNameIsWrittenOutAndStays() throws IllegalAccessException {
        for (JavaClass owner : new ClassFileImporter()
                .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
                .importPackages("dev.freshet")) {
            for (JavaField field : owner.getFields()) {
                if (field.getRawType().isEquivalentTo(StoredFormat.class)) {
                    Field constant = field.reflect();
                    constant.setAccessible(true);
                    StoredFormat<?> format = (StoredFormat<?>) constant.get(null);
                    walk(format.toString(), format.type());
                }
            }
        }
        Folders.write(Path.of("target", "stored-names.txt"), String.join("\n", found) + "\n");
        assertThat(found)
                .containsExactlyInAnyOrderElementsOf(
                        Folders.resource("stored-names.txt").lines().toList());
    }

    @Test
    void anotherVersionIsRefused() {
        StoredFormat<TableName> format = StoredFormat.of("name", 1, TableName.class);
        TableName name = new TableName("a", "b");
        assertThat(format.write(name)).isEqualTo("{\"version\":1,\"value\":{\"schema\":\"a\",\"table\":\"b\"}}");
        assertThat(format.read(format.write(name))).isEqualTo(name);

        assertThatThrownBy(() -> format.read("{\"version\":2,\"value\":7}")).hasMessageContaining("not of version 1");
    }

    private void walk(String path, JavaType type) {
        Class<?> raw = type.getRawClass();
        if (type.isContainerType()) {
            walk(path + "[]", type.getContentType());
        } else if (raw == Doubt.class && !path.equals("doubt")) {
            found.add(path + ": doubt");
            walk("doubt", type);
        } else if (raw.isEnum()) {
            Stream.of(raw.getEnumConstants()).forEach(constant -> found.add(path + " = " + constant));
        } else if (raw.isSealed()) {
            JsonSubTypes.Type[] kinds = raw.getAnnotation(JsonSubTypes.class).value();
            assertThat(kinds)
                    .hasSameSizeAs(raw.getPermittedSubclasses())
                    .noneMatch(kind -> kind.name().isEmpty());
            for (JsonSubTypes.Type kind : kinds) {
                String chosen = "%s(%s = %s)"
                        .formatted(path, raw.getAnnotation(JsonTypeInfo.class).property(), kind.name());
                found.add(chosen);
                walk(chosen, Api.JSON.constructType(kind.value()));
            }
        } else if (raw.isRecord()) {
            for (RecordComponent part : raw.getRecordComponents()) {
                JsonProperty name = part.getAccessor().getAnnotation(JsonProperty.class);
                assertThat(name)
                        .as("the stored name of %s in %s", part.getName(), raw)
                        .isNotNull();
                walk(path + "." + name.value(), Api.JSON.constructType(part.getGenericType()));
            }
        } else {
            found.add(path + ": " + raw.getSimpleName().toLowerCase(Locale.ROOT));
        }
    }
}
