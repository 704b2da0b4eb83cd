package dev.freshet.control.security;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.control.http.Refusals;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.regex.Pattern;
import org.springframework.web.filter.OncePerRequestFilter;
import tools.jackson.databind.json.JsonMapper;

/**
 * Keeps another site's page from making a browser send a write with the credentials that it remembers. Such a page can
 * send no JSON and no DELETE without a preflight, which nothing here answers; so programs need no token.
 */
final class WriteGuard extends OncePerRequestFilter {
    private static final Pattern JSON = Pattern.compile(
            "application/(json|vnd\\.spring-boot\\.actuator\\.v\\d\\+json)\\s*(;.*)?", Pattern.CASE_INSENSITIVE);

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        boolean write = !request.getMethod().matches("GET|HEAD|OPTIONS");
        String site = request.getHeader("Sec-Fetch-Site");
        if (write && site != null && !site.matches("same-origin|none")) {
            refuse(response, 403, ErrorCode.FORBIDDEN, "A page of another site cannot send a write.");
        } else if (request.getMethod().equals("POST")
                && !JSON.matcher(requireNonNullElse(request.getContentType(), ""))
                        .matches()) {
            refuse(
                    response,
                    415,
                    ErrorCode.INVALID_REQUEST,
                    "A write needs the header Content-Type: application/json.");
        } else if (request.getQueryString() != null
                && !(request.getMethod().equals("DELETE")
                        && request.getQueryString().matches("discardRetained=\\w+"))
                && request.getRequestURI()
                        .matches(
                                ".*/(views|refreshes|schedules|barriers|plans|previews|audits|tables|sources|adoptions)/.*")) {
            // The actuator would let a query parameter override the path, too.
            refuse(
                    response,
                    400,
                    ErrorCode.INVALID_REQUEST,
                    "This route takes no query parameters. Put fields in the JSON body.");
        } else {
            chain.doFilter(request, response);
        }
    }

    static void refuse(HttpServletResponse response, int status, ErrorCode code, String message) throws IOException {
        response.setStatus(status);
        response.setContentType("application/json");
        response.getWriter().write(JsonMapper.shared().writeValueAsString(new Refusals.Refusal(code, message, null)));
    }
}
