package dev.freshet.control.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.Limits;
import dev.freshet.control.FreshetProperties;
import jakarta.servlet.DispatcherType;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.Map;
import lombok.extern.slf4j.Slf4j;
import org.springframework.boot.security.autoconfigure.actuate.web.servlet.EndpointRequest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.HttpMethod;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.web.AuthenticationEntryPoint;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.access.intercept.AuthorizationFilter;

/** HTTP Basic for two users: {@code viewer} reads, {@code admin} also writes, and health probes need nobody. */
@Configuration(proxyBeanMethods = false)
@Slf4j
class SecuritySetup {
    private static final String ADMIN = "admin";
    private static final String VIEWER = "viewer";

    @Bean
    SecurityFilterChain filters(HttpSecurity http, Limits limits) {
        AuthenticationEntryPoint challenge = (request, response, error) -> {
            response.setHeader("WWW-Authenticate", "Basic realm=\"Freshet\", charset=\"UTF-8\"");
            WriteGuard.refuse(response, 401, ErrorCode.UNAUTHORIZED, "Give the Basic credentials of admin or viewer.");
        };
        return http.authorizeHttpRequests(requests -> requests.dispatcherTypeMatchers(DispatcherType.ERROR)
                        .permitAll()
                        .requestMatchers(EndpointRequest.to("health"))
                        .permitAll()
                        .requestMatchers(EndpointRequest.to("previews"))
                        .hasAuthority(ADMIN)
                        .requestMatchers(HttpMethod.GET)
                        .authenticated()
                        .requestMatchers(HttpMethod.HEAD)
                        .authenticated()
                        .anyRequest()
                        .hasAuthority(ADMIN))
                .httpBasic(basic -> basic.authenticationEntryPoint(challenge))
                .exceptionHandling(errors -> errors.authenticationEntryPoint(challenge)
                        .accessDeniedHandler((request, response, error) -> WriteGuard.refuse(
                                response,
                                403,
                                ErrorCode.FORBIDDEN,
                                "The user viewer changes nothing. A write or a preview needs admin.")))
                .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                .csrf(AbstractHttpConfigurer::disable)
                .logout(AbstractHttpConfigurer::disable)
                .addFilterAfter(new WriteGuard(), AuthorizationFilter.class)
                .addFilterAfter(new OpenWrites(limits.openRequests()), WriteGuard.class)
                .headers(headers -> headers.contentSecurityPolicy(policy ->
                        policy.policyDirectives("default-src 'self'; img-src 'self' data:; frame-ancestors 'none'")))
                .build();
    }

    /** The passwords are in the configuration, so a slow hash would guard nothing and cost every request its time. */
    @Bean
    AuthenticationManager users(FreshetProperties properties) {
        Map<String, String> passwords = new HashMap<>();
        passwords.put(ADMIN, requireNonNullElse(properties.security().adminPassword(), ""));
        passwords.put(VIEWER, requireNonNullElse(properties.security().viewerPassword(), ""));
        passwords.values().removeIf(String::isEmpty);
        if (passwords.isEmpty()) {
            log.warn(
                    "No password is set, so nobody can use the endpoints. Set freshet.security.admin-password, or FRESHET_SECURITY_ADMINPASSWORD.");
        }
        return given -> {
            String password = passwords.get(given.getName());
            if (password == null
                    || !MessageDigest.isEqual(
                            String.valueOf(given.getCredentials()).getBytes(UTF_8), password.getBytes(UTF_8))) {
                throw new BadCredentialsException("The user or the password is wrong");
            }
            return UsernamePasswordAuthenticationToken.authenticated(
                    given.getName(), null, AuthorityUtils.createAuthorityList(given.getName()));
        };
    }
}
