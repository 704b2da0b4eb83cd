package dev.freshet.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;
import org.postgresql.ssl.DefaultJavaSSLFactory;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * Takes the URLs that psql takes and that providers hand out, as well as JDBC's. The driver parses hosts and ports. It would pass over a
 * parameter that it does not know, such as {@code channel_binding=require}, so each is translated or refused.
 */
public final class ConnectionStrings {
    /** The password may hold a bare @, up to where the parameters could begin. It is never taken from what looks like them. */
    private static final Pattern LIBPQ = Pattern.compile("""
            postgres(?:ql)?://
            (?: (?<user>[^:@/?]*) (?: :(?!\\d*\\?\\w+=) (?<password>[^@/]* (?:@[^/?]*)?) )? @ )?
            (?<hosts> (?: (?:[\\w.-]*+ | \\[[^\\]/?@]*\\]) (?::\\d+)? (?:,|(?=[/?]|$)) )+ )
            (?: /(?<database>[^?@]*) )?
            (?: \\?(?<parameters>.*) )?""", Pattern.COMMENTS);

    private static final Map<String, PGProperty> RENAMED = Map.of(
            "channel_binding", PGProperty.CHANNEL_BINDING,
            "connect_timeout", PGProperty.CONNECT_TIMEOUT,
            "gssencmode", PGProperty.GSS_ENC_MODE,
            "keepalives", PGProperty.TCP_KEEP_ALIVE,
            "krbsrvname", PGProperty.KERBEROS_SERVER_NAME,
            "load_balance_hosts", PGProperty.LOAD_BALANCE_HOSTS,
            "require_auth", PGProperty.REQUIRE_AUTH,
            "sslnegotiation", PGProperty.SSL_NEGOTIATION,
            "target_session_attrs", PGProperty.TARGET_SERVER_TYPE);

    private static final Map<String, Map<String, String>> RESPELT = Map.of(
            "keepalives", Map.of("0", "false", "1", "true"),
            "load_balance_hosts", Map.of("disable", "false", "random", "true"),
            "target_session_attrs",
                    Map.of(
                            "any", "any",
                            "primary", "primary",
                            "read-write", "primary",
                            "standby", "secondary",
                            "read-only", "secondary",
                            "prefer-standby", "preferSecondary"));

    private static final Set<String> ADDRESS = Set.of("host", "port", "dbname");

    /** The service ends silent sessions that have its name, so that must not be the one in an application's URL. It always speaks UTF-8. */
    private static final Set<String> THE_SERVICES_OWN =
            Set.of("application_name", "fallback_application_name", "client_encoding");

    /**
     * {@code postgresql://me:secret@host/shop} becomes {@code jdbc:postgresql://host/shop?user=me&password=secret}.
     *
     * @throws IllegalArgumentException with words that follow the property's name, and quote no value
     */
    public static String toJdbc(String given) {
        String url = given.strip();
        Map<String, String> parameters = new LinkedHashMap<>();
        if (url.startsWith("jdbc:postgresql:")) {
            String[] parts = url.split("\\?", 2);
            read(parts.length > 1 ? parts[1] : null, ConnectionStrings::decode, parameters);
            return parts[0] + write(parameters);
        }
        if (!url.matches("(?s)postgres(ql)?://.*")) {
            return url;
        }
        Matcher parts = LIBPQ.matcher(url);
        if (!parts.matches()) {
            throw malformed();
        }
        UnaryOperator<String> plusIsPlus = text -> decode(text.replace("+", "%2B"));
        for (String name : Set.of("user", "password")) {
            Optional.ofNullable(parts.group(name))
                    .filter(text -> !text.isEmpty())
                    .ifPresent(text -> parameters.put(name, plusIsPlus.apply(text)));
        }
        read(parts.group("parameters"), plusIsPlus, parameters);
        return "jdbc:postgresql://" + parts.group("hosts") + "/"
                + URLEncoder.encode(plusIsPlus.apply(requireNonNullElse(parts.group("database"), "")), UTF_8)
                + write(parameters);
    }

    private static void read(@Nullable String query, UnaryOperator<String> decode, Map<String, String> parameters) {
        for (String pair : requireNonNullElse(query, "").split("&", -1)) {
            String[] sides = pair.split("=", 2);
            String name = decode.apply(sides[0]);
            String value = sides.length > 1 ? decode.apply(sides[1]) : "";
            if (RESPELT.containsKey(name)) {
                value = Optional.ofNullable(RESPELT.get(name).get(value))
                        .orElseThrow(() -> new IllegalArgumentException("has an unknown value for " + name));
            }
            if (RENAMED.containsKey(name)) {
                parameters.put(RENAMED.get(name).getName(), value);
            } else if (name.equals("host") && value.matches("(.*,)?[/@].*")) {
                throw new IllegalArgumentException("names a Unix socket, and the service connects only over TCP");
            } else if (ADDRESS.contains(name) || PGProperty.forName(name) != null) {
                parameters.put(name, value);
            } else if (!pair.isEmpty() && !THE_SERVICES_OWN.contains(name)) {
                // Anything else may be part of a password.
                throw sides.length > 1 && name.matches("[a-zA-Z_]+")
                        ? new IllegalArgumentException(
                                "has the parameter " + name + ", which the service cannot honour")
                        : malformed();
            }
        }
        verifyAsLibpqDoes(parameters);
    }

    private static void verifyAsLibpqDoes(Map<String, String> parameters) {
        if (parameters.remove("sslrootcert", "system")) {
            if (!parameters.computeIfAbsent("sslmode", any -> "verify-full").equals("verify-full")
                    || parameters.containsKey("sslcert")) {
                throw new IllegalArgumentException(
                        "has sslrootcert=system, which needs sslmode=verify-full and cannot go with sslcert");
            }
            parameters.put("sslfactory", DefaultJavaSSLFactory.class.getName());
        } else if (parameters.containsKey("sslrootcert")) {
            parameters.replace("sslmode", "require", "verify-ca");
        }
    }

    private static String write(Map<String, String> parameters) {
        return parameters.isEmpty()
                ? ""
                : parameters.entrySet().stream()
                        .map(each -> each.getKey() + "=" + URLEncoder.encode(each.getValue(), UTF_8))
                        .collect(joining("&", "?", ""));
    }

    /** A % that begins no escape stands for itself. */
    private static String decode(String text) {
        return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25"), UTF_8);
    }

    private static IllegalArgumentException malformed() {
        return new IllegalArgumentException(
                "must be like postgresql://role:password@host:5432/shop?name=value, with %2F for / and %40 for @ in a name or password");
    }

    /** For the views' database. */
    static final class OfDataSource implements EnvironmentPostProcessor {
        private static final String URL = "spring.datasource.url";

        @Override
        public void postProcessEnvironment(ConfigurableEnvironment environment, SpringApplication application) {
            String given = environment.getProperty(URL, "");
            try {
                if (!toJdbc(given).equals(given)) {
                    environment
                            .getPropertySources()
                            .addFirst(new MapPropertySource("connection string", Map.of(URL, toJdbc(given))));
                }
            } catch (IllegalArgumentException refused) {
                throw new IllegalArgumentException(URL + " " + refused.getMessage(), refused);
            }
        }
    }
}
