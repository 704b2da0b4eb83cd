package dev.freshet.source.config;

import java.net.URI;
import org.jspecify.annotations.Nullable;

/** The schema registry of a source in Avro. */
public record RegistryOptions(
        @Nullable URI url,
        @Nullable String username,
        @Nullable String password) {
    /** Throws if the URL is invalid. The message quotes nothing, since the URL may hold a password. */
    void check() {
        if (url == null
                || !String.valueOf(url.getScheme()).matches("https?")
                || url.getHost() == null
                || url.getUserInfo() != null) {
            throw new IllegalArgumentException(
                    "schema-registry.url must be like https://host:8081, with any credentials in schema-registry.username and .password");
        }
    }

    @Override
    public String toString() {
        return "a schema registry as " + username;
    }
}
