package dev.freshet;

import java.io.IOException;
import java.sql.SQLException;

/** An error whose message names the cause and, where there is one, the way out. */
public class FreshetException extends RuntimeException {

    private final ErrorCode code;

    public FreshetException(ErrorCode code, String message) {
        super(message);
        this.code = code;
    }

    public FreshetException(ErrorCode code, String message, Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    /** Returns the innermost cause, but stops at the service's or the driver's own error, whose words say more. */
    public static Throwable mostTellingCause(Throwable error) {
        Throwable cause = error.getCause();
        return cause == null
                        || error instanceof FreshetException
                        || error instanceof IllegalArgumentException
                        || (error instanceof SQLException && cause instanceof IOException)
                ? error
                : mostTellingCause(cause);
    }

    public ErrorCode code() {
        return code;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
