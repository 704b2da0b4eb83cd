package dev.freshet.control.http;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** The database role that has called a procedure, in the form in which the actuator hands it to an operation. */
public record SqlCaller(String role) implements SecurityContext {
    /** Null for an admin's request over HTTP. */
    static @Nullable String roleOf(SecurityContext security) {
        return security instanceof SqlCaller caller ? caller.role() : null;
    }

    @Override
    public Principal getPrincipal() {
        return () -> role;
    }

    /** The roles that are meant here are those of HTTP. */
    @Override
    public boolean isUserInRole(String name) {
        return false;
    }
}
