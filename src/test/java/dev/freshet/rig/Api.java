package dev.freshet.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The endpoints of one running service, as a program sees them. */
public final class Api {
    public static final JsonMapper JSON = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_UNQUOTED_PROPERTY_NAMES)
            .build();
    public static final String ADMIN_PASSWORD = "admin-secret";
    public static final String VIEWER_PASSWORD = "viewer-secret";

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public record Answer(int status, String text) {
        public JsonNode json() {
            return JSON.readTree(text);
        }

        public JsonNode ok() {
            assertThat(status).as(text).isEqualTo(200);
            return json();
        }
    }

    private final int port;

    public Api(int port) {
        this.port = port;
    }

    public String address() {
        return "http://127.0.0.1:" + port;
    }

    /** A body may be written loosely, as in {@code {wait: true, method: 'AUTO'}}. */
    public Answer call(String method, String path, String body) {
        return send(request(path, "admin", ADMIN_PASSWORD)
                .header("Content-Type", "application/json")
                .method(
                        method,
                        body == null
                                ? HttpRequest.BodyPublishers.noBody()
                                : HttpRequest.BodyPublishers.ofString(
                                        JSON.readTree(body).toString())));
    }

    public HttpRequest.Builder request(String path, String user, String password) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(address() + "/actuator/" + path))
                .timeout(Duration.ofSeconds(Long.getLong("answer", 1200)));
        return user == null
                ? request
                : request.header(
                        "Authorization",
                        "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8)));
    }

    public Answer send(HttpRequest.Builder request) {
        try {
            HttpResponse<String> response = CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString());
            return new Answer(response.statusCode(), response.body());
        } catch (IOException | InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    public JsonNode get(String path) {
        return call("GET", path, null).ok();
    }

    public JsonNode post(String path, String body) {
        return call("POST", path, body).ok();
    }

    public Answer tryToDefine(String view, String query, String options) {
        return call(
                "POST",
                "views/" + view,
                ((ObjectNode) JSON.readTree(options)).put("query", query).toString());
    }

    public void define(String view, String query, String options) {
        tryToDefine(view, query, options).ok();
    }

    public void drop(String view) {
        call("DELETE", "views/" + view, null).ok();
    }

    /** Waits for the task. */
    public JsonNode refresh(String view, String options) {
        return post(
                "refreshes/" + view,
                ((ObjectNode) JSON.readTree(options)).put("wait", true).toString());
    }

    public JsonNode refreshed(String view, String options) {
        JsonNode task = refresh(view, options);
        assertThat(task.path("status").asString()).as(task.toString()).isEqualTo("SUCCESS");
        return task;
    }

    /** status / refreshMode / fallbackReason */
    public static String result(JsonNode task) {
        return Stream.of("status", "refreshMode", "fallbackReason")
                .map(field ->
                        task.path(field).isNull() ? "null" : task.path(field).asString())
                .collect(joining(" / "));
    }

    public JsonNode awaitSource(String source, Predicate<JsonNode> condition) {
        AtomicReference<JsonNode> seen = new AtomicReference<>();
        Wait.asserted(() -> {
            seen.set(get("sources/" + source));
            assertThat(condition.test(seen.get())).as("%s", seen.get()).isTrue();
        });
        return seen.get();
    }

    /** Until all that was sent is in the mirrors. */
    public void drained(String source) {
        JsonNode state = awaitSource(
                source,
                report -> isHalted(report)
                        || (report.path("lag").asLong(-1) == 0
                                && report.path("spilled").asLong() == 0));
        assertThat(state.path("state").asString())
                .as(state.path("error").toString())
                .isNotEqualTo("HALTED");
    }

    /** Until all that was sent is stored, with so many events held. */
    public JsonNode holding(String source, long events) {
        return awaitSource(
                source,
                report -> report.path("lag").asLong(-1) == 0
                        && report.path("spilled").asLong() == events);
    }

    /** Returns the halt's message. */
    public String halted(String source) {
        return awaitSource(source, Api::isHalted).path("error").asString();
    }

    public JsonNode act(String source, String action) {
        return post("sources/" + source, "{action: '" + action + "'}");
    }

    private static boolean isHalted(JsonNode report) {
        return report.path("state").asString().equals("HALTED");
    }

    /** JSON, from the loose form that a request's body may have. */
    public static String json(String loose) {
        return JSON.readTree(loose).toString();
    }
}
