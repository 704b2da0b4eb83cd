package dev.freshet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.core.io.ClassPathResource;

/** The text files in the jar. */
public final class Resources {
    public static final String SOURCE_SCRIPT = "source/postgresql.sql";

    public static String text(String path) {
        try {
            return new ClassPathResource(path).getContentAsString(UTF_8);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
