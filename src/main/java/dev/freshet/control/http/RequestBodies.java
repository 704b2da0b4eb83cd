package dev.freshet.control.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Limits;
import dev.freshet.event.Value;
import dev.freshet.format.json.JsonInput;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.context.ApplicationContext;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpInputMessage;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.mvc.method.annotation.RequestBodyAdviceAdapter;
import tools.jackson.databind.json.JsonMapper;

/**
 * Checks the body of a write before the actuator reads it. On its own, the actuator ignores a misspelt field and lets one
 * that is named like a selector override the path.
 */
@ControllerAdvice
public class RequestBodies extends RequestBodyAdviceAdapter {
    private final Limits limits;
    private final Map<String, List<String>> fields = new HashMap<>();

    RequestBodies(Limits limits, ApplicationContext context) {
        this.limits = limits;
        for (String bean : context.getBeanNamesForAnnotation(Endpoint.class)) {
            Class<?> type = requireNonNull(context.getType(bean));
            if (type.getPackage().equals(getClass().getPackage())) {
                fields.put(
                        type.getAnnotation(Endpoint.class).id(),
                        Stream.of(type.getMethods())
                                .filter(method -> method.isAnnotationPresent(WriteOperation.class))
                                .flatMap(method -> Stream.of(method.getParameters()))
                                .filter(parameter -> !parameter.isAnnotationPresent(Selector.class)
                                        && parameter.getType() != SecurityContext.class)
                                .flatMap(OptionFields::namesOf)
                                .toList());
            }
        }
    }

    @Override
    public boolean supports(MethodParameter parameter, Type type, Class<? extends HttpMessageConverter<?>> converter) {
        return true;
    }

    @Override
    public HttpInputMessage beforeBodyRead(
            HttpInputMessage input,
            MethodParameter parameter,
            Type type,
            Class<? extends HttpMessageConverter<?>> converter)
            throws IOException {
        byte[] body = limited(
                input.getBody().readNBytes(Math.toIntExact(limits.requestSize().toBytes()) + 1));
        byte[] checked = allowed()
                .map(names -> JsonMapper.shared().writeValueAsBytes(check(body, names)))
                .orElse(body);
        return new HttpInputMessage() {
            @Override
            public InputStream getBody() {
                return new ByteArrayInputStream(checked);
            }

            @Override
            public HttpHeaders getHeaders() {
                return input.getHeaders();
            }
        };
    }

    /** For a request that has come by another way than HTTP. */
    public Map<String, String> fields(String endpoint, String body) {
        return fields(requireNonNull(fields.get(endpoint)), body);
    }

    public Map<String, String> fields(List<String> allowed, String body) {
        return check(limited(body.getBytes(UTF_8)), allowed);
    }

    private byte[] limited(byte[] body) {
        if (body.length > limits.requestSize().toBytes()) {
            throw ErrorCode.LIMIT_EXCEEDED.error("The request has more than "
                    + limits.requestSize().toBytes() + " bytes (freshet.limits.request-size).");
        }
        return body;
    }

    private Optional<List<String>> allowed() {
        String route = String.valueOf(((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes())
                .getRequest()
                .getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE));
        return fields.entrySet().stream()
                .filter(endpoint -> route.contains("/" + endpoint.getKey() + "/{"))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    /** Returns every value as a string, without those that are null. */
    private static Map<String, String> check(byte[] body, List<String> names) {
        Map<String, Value> given;
        try {
            given = JsonInput.read(body, JsonInput::row);
        } catch (FreshetException unread) {
            throw invalid(unread.getMessage()
                    .replace("The record or an element", "The body")
                    .replace("record", "body")
                    .replace("column", "field")
                    .replace(" in a row", ""));
        }
        Map<String, String> flat = new LinkedHashMap<>();
        given.forEach((name, value) -> {
            if (!names.contains(name)) {
                throw invalid(
                        "The field " + name + " is not known here. The fields are " + String.join(", ", names) + ".");
            }
            if (value.isArray() || value.isObject() || value.text().indexOf('\0') >= 0) {
                throw invalid("The field " + name
                        + " must be a string with no NUL, a number or a boolean. A list is a comma-separated string.");
            }
            if (!value.isNull()) {
                flat.put(name, value.text());
            }
        });
        if (names.containsAll(List.of("query", "trigger"))) {
            OptionFields.gather(flat);
        }
        return flat;
    }

    private static FreshetException invalid(String message) {
        return ErrorCode.INVALID_REQUEST.error(message);
    }
}
