package dev.freshet.control.endpoint;

import java.security.Principal;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** The database role that has called a procedure, in the form in which the actuator hands it to an operation. */
record SqlCaller(String role) implements SecurityContext {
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
