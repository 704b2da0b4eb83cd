package dev.freshet.control.security;

import dev.freshet.ErrorCode;
import dev.freshet.Limits;
import dev.freshet.Resources;
import jakarta.servlet.DispatcherType;
import org.springframework.boot.security.autoconfigure.actuate.web.servlet.EndpointRequest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.HttpMethod;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.web.AuthenticationEntryPoint;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.access.intercept.AuthorizationFilter;

/** HTTP Basic for two users: {@code viewer} reads, {@code admin} also writes, and health probes need nobody. */
@Configuration(proxyBeanMethods = false)
class SecuritySetup {

    @Bean
    SecurityFilterChain filters(HttpSecurity http, Limits limits) {
        AuthenticationEntryPoint challenge = (request, response, error) -> {
            response.setHeader("WWW-Authenticate", "Basic realm=\"Freshet\", charset=\"UTF-8\"");
            String cause = error instanceof BadCredentialsException
                    ? "The user or the password is wrong."
                    : "Sign in as admin or viewer.";
            if (String.valueOf(request.getHeader("Accept")).contains("text/html")) {
                response.setStatus(401);
                response.setContentType("text/html;charset=UTF-8");
                response.getWriter().write(Resources.text("page/sign-in.html").formatted(cause));
            } else {
                WriteGuard.refuse(response, 401, ErrorCode.UNAUTHORIZED, cause + " The credentials go by HTTP Basic.");
            }
        };
        return http.authorizeHttpRequests(requests -> requests.dispatcherTypeMatchers(DispatcherType.ERROR)
                        .permitAll()
                        .requestMatchers(EndpointRequest.to("health"))
                        .permitAll()
                        .requestMatchers(HttpMethod.GET, "/page/page.css")
                        .permitAll()
                        .requestMatchers(EndpointRequest.to("previews"))
                        .hasAuthority(Passwords.ADMIN)
                        .requestMatchers(HttpMethod.GET)
                        .authenticated()
                        .requestMatchers(HttpMethod.HEAD)
                        .authenticated()
                        .anyRequest()
                        .hasAuthority(Passwords.ADMIN))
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
}
