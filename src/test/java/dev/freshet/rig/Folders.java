package dev.freshet.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Scratch folders and the tests' own files. */
public final class Folders {
    private Folders() {}

    public static Path temporary(String purpose) {
        try {
            return Files.createTempDirectory("freshet-" + purpose);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public static String resource(String name) {
        try (InputStream stream = Folders.class.getResourceAsStream("/" + name)) {
            return new String(stream.readAllBytes(), UTF_8);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public static Path write(Path file, String text) {
        try {
            Files.createDirectories(file.getParent());
            return Files.writeString(file, text);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
