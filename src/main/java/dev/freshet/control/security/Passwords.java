package dev.freshet.control.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.Freshet;
import dev.freshet.control.FreshetProperties;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.stereotype.Component;

/** Checks the passwords of the two users, and says at start-up where the page is and how to sign in. */
@Component
@Slf4j
final class Passwords implements AuthenticationManager {
    static final String ADMIN = "admin";

    /** The passwords are in the configuration, so a slow hash would guard nothing and cost every request its time. */
    private final Map<String, String> byUser = new TreeMap<>();

    /** Holds the password that is made up when none is configured. It stays out of the log, which more people can read than this file. */
    private final @Nullable Path file;

    Passwords(FreshetProperties properties, Environment environment) throws IOException {
        byUser.put(ADMIN, requireNonNullElse(properties.security().adminPassword(), ""));
        byUser.put("viewer", requireNonNullElse(properties.security().viewerPassword(), ""));
        byUser.values().removeIf(String::isEmpty);
        file = byUser.isEmpty() && !environment.matchesProfiles(Freshet.COMMAND)
                ? Files.createTempFile("freshet-password-", "")
                : null;
        if (file != null) {
            file.toFile().deleteOnExit();
            Files.writeString(
                    file,
                    byUser.computeIfAbsent(ADMIN, user -> UUID.randomUUID().toString()) + "\n");
        }
    }

    @Override
    public Authentication authenticate(Authentication given) {
        String password = byUser.get(given.getName());
        if (password == null
                || !MessageDigest.isEqual(
                        String.valueOf(given.getCredentials()).getBytes(UTF_8), password.getBytes(UTF_8))) {
            throw new BadCredentialsException("The user or the password is wrong");
        }
        return UsernamePasswordAuthenticationToken.authenticated(
                given.getName(), null, AuthorityUtils.createAuthorityList(given.getName()));
    }

    @EventListener
    void announce(ApplicationReadyEvent ready) {
        Environment environment = ready.getApplicationContext().getEnvironment();
        boolean apart = environment.containsProperty("management.server.port");
        if (environment.containsProperty("local.server.port")) {
            log.info(
                    "Freshet is ready. Open {} and sign in as {}, with the password {}.",
                    environment.resolvePlaceholders(
                            apart
                                    ? "http://${management.server.address:localhost}:${local.management.port:}${management.server.base-path:}/"
                                    : "http://${server.address:localhost}:${local.server.port}${server.servlet.context-path:}/"),
                    String.join(" or ", byUser.keySet()),
                    file == null
                            ? "that is configured"
                            : "in the file " + file + ", or set freshet.security.admin-password");
        }
    }
}
