package dev.freshet.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Stands in for a schema registry, on loopback. Apicurio's converter registers schemas through Apicurio's own API, and the service
 * reads them through Confluent's, as with a real Apicurio server.
 */
public final class Registry implements AutoCloseable {
    public static final String USER = "reader";
    public static final String PASSWORD = "registry-secret";

    private static final Pattern BY_ID = Pattern.compile("/schemas/ids/(\\d+)");
    private static final Pattern BY_GUID = Pattern.compile("/schemas/guids/[-0]{24}(\\d{12})");
    private static final Pattern BY_SUBJECT = Pattern.compile("/subjects/.+/versions/(\\d+)");

    /** A schema's id is its place here, from 1. It serves as its version too, and as the last digits of its GUID. */
    private final List<ObjectNode> schemas = new ArrayList<>();

    private final AtomicInteger reads = new AtomicInteger();
    private final HttpServer server;
    private volatile boolean away;

    public Registry() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), Ports.free()), 0);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        server.createContext("/apis/registry/v2/groups", this::register);
        server.createContext("/", this::read);
        server.start();
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** Of a converter, for records in Confluent's wire format. */
    public Map<String, String> converterSettings() {
        return Map.of(
                "apicurio.registry.url",
                url() + "/apis/registry/v2",
                "apicurio.registry.auto-register",
                "true",
                "apicurio.registry.as-confluent",
                "true",
                "apicurio.registry.headers.enabled",
                "false",
                "apicurio.registry.use-id",
                "contentId");
    }

    /** Of a connector. */
    public String connectorSettings() {
        StringBuilder settings = new StringBuilder("schema.name.adjustment.mode=avro\n");
        for (String part : List.of("key", "value")) {
            settings.append(part).append(".converter=io.apicurio.registry.utils.converter.AvroConverter\n");
            converterSettings()
                    .forEach((name, value) -> settings.append("%s.converter.%s=%s\n".formatted(part, name, value)));
        }
        return settings.toString();
    }

    /** Of a source. */
    public String option() {
        return "schema-registry: {url: '%s', username: %s, password: %s}\n".formatted(url(), USER, PASSWORD);
    }

    public synchronized AvroRecords add(Schema schema) {
        schemas.add(Api.JSON.createObjectNode().put("schema", schema.toString()));
        return new AvroRecords(schemas.size(), schema);
    }

    /** While it is away, readers get 503. */
    public void setAway(boolean isAway) {
        away = isAway;
    }

    /** How many schemas it has handed out. */
    public int reads() {
        return reads.get();
    }

    private synchronized void register(HttpExchange exchange) throws IOException {
        String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        boolean extended = exchange.getRequestHeaders().getFirst("Content-Type").contains("extended");
        JsonNode sent = Api.JSON.readTree(body);
        ObjectNode schema = Api.JSON
                .createObjectNode()
                .put("schema", extended ? sent.path("content").asString() : body);
        for (JsonNode reference : sent.path("references")) {
            schema.withArray("references")
                    .addObject()
                    .put("name", reference.path("name").asString())
                    .put("subject", reference.path("artifactId").asString())
                    .put("version", reference.path("version").asInt());
        }
        if (!schemas.contains(schema)) {
            schemas.add(schema);
        }
        int id = schemas.indexOf(schema) + 1;
        answer(
                exchange,
                200,
                Api.JSON
                        .createObjectNode()
                        .put("id", exchange.getRequestHeaders().getFirst("X-Registry-ArtifactId"))
                        .put("version", String.valueOf(id))
                        .put("globalId", id)
                        .put("contentId", id)
                        .put("type", "AVRO")
                        .toString());
    }

    private synchronized void read(HttpExchange exchange) throws IOException {
        String expected = "Basic " + Base64.getEncoder().encodeToString((USER + ":" + PASSWORD).getBytes(UTF_8));
        int id = Stream.of(BY_ID, BY_GUID, BY_SUBJECT)
                .map(route -> route.matcher(exchange.getRequestURI().getPath()))
                .filter(Matcher::matches)
                .mapToInt(route -> Integer.parseInt(route.group(1)))
                .findFirst()
                .orElse(0);
        if (away) {
            answer(exchange, 503, "");
        } else if (!expected.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
            answer(exchange, 401, Api.json("{error_code: 401, message: 'Unauthorized'}"));
        } else if (id < 1 || id > schemas.size()) {
            answer(exchange, 404, Api.json("{error_code: 40403, message: 'Schema not found'}"));
        } else {
            reads.incrementAndGet();
            answer(exchange, 200, schemas.get(id - 1).toString());
        }
    }

    private static void answer(HttpExchange exchange, int status, String json) throws IOException {
        try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(json.getBytes(UTF_8));
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
