package dev.freshet.control.http;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.QueryFault;
import java.util.Arrays;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.invoke.ParameterMappingException;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;

/** Turns every error into {@code {code, message}}. */
@ControllerAdvice
@Slf4j
public class Refusals {
    /** A fault in a query also has its {@code line} and {@code column}. */
    public record Refusal(
            ErrorCode code, String message, @JsonUnwrapped QueryFault.@Nullable Place place) {}

    @ExceptionHandler
    public ResponseEntity<Refusal> refuse(Exception thrown) {
        for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
            if (cause instanceof FreshetException own) {
                return answer(
                        status(own.code()),
                        new Refusal(
                                own.code(), own.getMessage(), own instanceof QueryFault fault ? fault.place() : null));
            }
        }
        for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
            if (cause instanceof ParameterMappingException unread) {
                return refuse(wrongType(
                        unread.getParameter().getName(),
                        unread.getParameter().getType(),
                        String.valueOf(unread.getValue())));
            }
        }
        if (thrown instanceof ErrorResponse known && known.getStatusCode().is4xxClientError()) {
            int status = known.getStatusCode().value();
            return answer(
                    status,
                    status == 404 ? ErrorCode.NOT_FOUND : ErrorCode.INVALID_REQUEST,
                    String.valueOf(known.getBody().getDetail()));
        }
        if (SqlErrors.isUnreachable(thrown)
                || SqlErrors.state(thrown).matches("40...|" + SqlErrors.LOCK_NOT_AVAILABLE)) {
            return answer(
                    503,
                    ErrorCode.UNAVAILABLE,
                    "The views' database is away or busy, and nothing was changed. Try again: "
                            + SqlErrors.message(thrown));
        }
        log.error("A request failed", thrown);
        return answer(500, ErrorCode.EXECUTION_FAILED, SqlErrors.message(thrown));
    }

    static FreshetException wrongType(String field, Class<?> type, String value) {
        String wanted = type.isEnum()
                ? "one of " + Arrays.toString(type.getEnumConstants())
                : type == Boolean.class ? "true or false" : "a whole number";
        return ErrorCode.INVALID_REQUEST.error("The field %s must be %s, not '%s'.".formatted(field, wanted, value));
    }

    static int status(ErrorCode code) {
        return switch (code) {
            case NOT_FOUND -> 404;
            case CONFLICT, VIEW_IN_USE, NAME_TAKEN -> 409;
            case UNAVAILABLE -> 503;
            default -> 400;
        };
    }

    private static ResponseEntity<Refusal> answer(int status, ErrorCode code, String message) {
        return answer(status, new Refusal(code, message, null));
    }

    private static ResponseEntity<Refusal> answer(int status, Refusal refusal) {
        return ResponseEntity.status(status)
                .contentType(MediaType.APPLICATION_JSON)
                .body(refusal);
    }
}
