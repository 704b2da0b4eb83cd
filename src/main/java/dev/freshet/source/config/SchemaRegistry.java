package dev.freshet.source.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.format.debezium.Converter;
import dev.freshet.format.json.JsonInput;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

/** Fetches Avro schemas through Confluent's REST API. Only an answer that there is no such schema is a record's fault; all else is tried again. */
final class SchemaRegistry {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    private record Registered(
            @Nullable String schemaType,
            String schema,
            @Nullable List<Reference> references) {}

    private record Reference(String subject, int version) {}

    private final RestClient rest;

    SchemaRegistry(RegistryOptions options) {
        SimpleClientHttpRequestFactory requests = new SimpleClientHttpRequestFactory();
        requests.setConnectTimeout(TIMEOUT);
        requests.setReadTimeout(TIMEOUT);
        rest = RestClient.builder()
                .baseUrl(requireNonNull(options.url()))
                .requestFactory(requests)
                .defaultHeaders(headers -> {
                    if (options.username() != null) {
                        headers.setBasicAuth(options.username(), requireNonNullElse(options.password(), ""), UTF_8);
                    }
                })
                .build();
    }

    Schema fetchSchema(Converter.SchemaId schemaId) {
        String id = schemaId.text();
        try {
            return parse(
                    getJson(schemaId.isGuid() ? "/schemas/guids/{id}" : "/schemas/ids/{id}", id),
                    new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false),
                    new HashSet<>());
        } catch (HttpClientErrorException.NotFound unknown) {
            throw ErrorCode.STREAM_BROKEN.error("The schema registry has no schema " + id
                    + ". Check that schema-registry.url is the producer's registry, then resume.");
        } catch (RestClientException away) {
            throw new FreshetException(
                    ErrorCode.UNAVAILABLE,
                    "The schema registry does not give the schema " + id + ": " + away.getMessage(),
                    away);
        } catch (AvroRuntimeException invalid) {
            throw JsonInput.bad("The schema " + id + " is not valid Avro: " + invalid.getMessage());
        }
    }

    /** Parses a schema, after fetching and parsing the schemas that it refers to. */
    private Schema parse(Registered registered, Schema.Parser parser, Set<Reference> read) {
        if (registered.schemaType() != null && !registered.schemaType().equals("AVRO")) {
            throw JsonInput.bad(
                    "The record's schema is " + registered.schemaType() + ", and only Avro is read from a registry");
        }
        for (Reference reference : requireNonNullElse(registered.references(), List.<Reference>of())) {
            if (read.add(reference)) {
                parse(
                        getJson("/subjects/{subject}/versions/{version}", reference.subject(), reference.version()),
                        parser,
                        read);
            }
        }
        return parser.parse(registered.schema());
    }

    private Registered getJson(String path, Object... parts) {
        return rest.get().uri(path, parts).retrieve().requiredBody(Registered.class);
    }
}
