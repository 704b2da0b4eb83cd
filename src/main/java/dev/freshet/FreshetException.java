package dev.freshet;

/** An error whose message names the cause and, where there is one, the way out. */
public class FreshetException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final ErrorCode code;

    public FreshetException(ErrorCode code, String message) {
        super(message);
        this.code = code;
    }

    public FreshetException(ErrorCode code, String message, Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    public ErrorCode code() {
        return code;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
