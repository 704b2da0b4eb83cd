package dev.freshet.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Service;
import java.net.http.HttpRequest;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecurityIT {
    private final Api api = Service.shared().api;

    @Test
    void probesNeedNobodyAndEverythingElseAUser() {
        assertThat(status(api.request("health/liveness", null, null))).isEqualTo(200);
        assertThat(status(api.request("health/readiness", null, null))).isEqualTo(200);
        assertThat(api.send(api.request("views", null, null))
                        .json()
                        .path("code")
                        .asString())
                .isEqualTo("UNAUTHORIZED");
        assertThat(status(api.request("views", "admin", Api.VIEWER_PASSWORD))).isEqualTo(401);
        assertThat(status(api.request("views", "viewer", Api.VIEWER_PASSWORD))).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"views", "refreshes", "schedules", "barriers", "plans", "audits", "sources"})
    void viewerChangesNothing(String endpoint) {
        assertThat(status(json(api.request(endpoint + "/x", "viewer", Api.VIEWER_PASSWORD))))
                .isEqualTo(403);
        assertThat(status(api.request(endpoint + "/x", "viewer", Api.VIEWER_PASSWORD)
                        .DELETE()))
                .isEqualTo(403);
    }

    @Test
    void anotherSitesPageCannotSendAWrite() {
        Supplier<HttpRequest.Builder> admin = () -> api.request("refreshes/none", "admin", Api.ADMIN_PASSWORD);
        assertThat(status(json(admin.get()))).isEqualTo(404);
        assertThat(status(json(admin.get()).header("Sec-Fetch-Site", "cross-site")))
                .isEqualTo(403);
        assertThat(status(admin.get()
                        .header("Content-Type", "text/plain")
                        .POST(HttpRequest.BodyPublishers.ofString("{}"))))
                .isEqualTo(415);
        assertThat(status(admin.get().POST(HttpRequest.BodyPublishers.noBody())))
                .isEqualTo(415);
    }

    private static HttpRequest.Builder json(HttpRequest.Builder request) {
        return request.header("Content-Type", "application/json").POST(HttpRequest.BodyPublishers.ofString("{}"));
    }

    private int status(HttpRequest.Builder request) {
        return api.send(request).status();
    }
}
