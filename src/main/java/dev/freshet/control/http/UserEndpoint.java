package dev.freshet.control.http;

import java.security.Principal;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/user} */
@Component
@Endpoint(id = "user")
class UserEndpoint {
    record User(String name) {}

    @ReadOperation
    public User read(Principal principal) {
        return new User(principal.getName());
    }
}
