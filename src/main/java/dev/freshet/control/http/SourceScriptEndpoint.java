package dev.freshet.control.http;

import dev.freshet.Resources;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/sourcescript}: the script for a PostgreSQL source, as psql takes it. */
@Component
@Endpoint(id = "sourcescript")
class SourceScriptEndpoint {
    @ReadOperation(produces = "text/plain;charset=UTF-8")
    public String read() {
        return Resources.text(Resources.SOURCE_SCRIPT);
    }
}
