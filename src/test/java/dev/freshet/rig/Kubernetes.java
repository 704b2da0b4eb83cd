package dev.freshet.rig;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.stream.Stream;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;
import org.springframework.boot.ssl.pem.PemSslStoreDetails;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

/** An API server with its etcd, on loopback. It checks and stores what Helm sends; no pod runs. */
public final class Kubernetes implements AutoCloseable {
    private static final String TOKEN = "test-token";

    private final Path folder = Folders.temporary("kubernetes");
    private final String address = "https://127.0.0.1:" + Ports.free();
    private final Deque<Process> processes = new ArrayDeque<>();
    private final String helm = Programs.find("helm");

    public Kubernetes() throws IOException, GeneralSecurityException {
        String apiServer = Programs.find("kube-apiserver");
        String etcd = "http://127.0.0.1:" + Ports.free();
        start(
                Programs.find("etcd"),
                "--data-dir=" + folder.resolve("etcd"),
                "--listen-client-urls=" + etcd,
                "--advertise-client-urls=" + etcd,
                "--listen-peer-urls=http://127.0.0.1:" + Ports.free(),
                "--unsafe-no-fsync");
        Path key = Folders.write(
                folder.resolve("accounts.key"),
                "-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----\n"
                        .formatted(Base64.getMimeEncoder()
                                .encodeToString(KeyPairGenerator.getInstance("RSA")
                                        .generateKeyPair()
                                        .getPrivate()
                                        .getEncoded())));
        start(
                apiServer,
                "--etcd-servers=" + etcd,
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--secure-port=" + URI.create(address).getPort(),
                "--cert-dir=" + folder,
                "--token-auth-file=" + Folders.write(folder.resolve("tokens"), TOKEN + ",admin,1,system:masters\n"),
                "--service-account-key-file=" + key,
                "--service-account-signing-key-file=" + key,
                "--service-account-issuer=" + address,
                "--service-cluster-ip-range=10.0.0.0/24",
                "--disable-admission-plugins=ServiceAccount");
        Folders.write(folder.resolve("config"), """
                {apiVersion: v1, kind: Config, current-context: test,
                 clusters: [{name: test, cluster: {server: "%s", certificate-authority: apiserver.crt}}],
                 users: [{name: test, user: {token: %s}}], contexts: [{name: test, context: {cluster: test, user: test}}]}""".formatted(address, TOKEN));
    }

    public Kubernetes ready() {
        Wait.patiently(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(300))
                .ignoreExceptions()
                .until(() -> call("/readyz", null).equals("ok"));
        return this;
    }

    public Programs.Result helm(String... arguments) {
        return Programs.run(
                Stream.concat(Stream.of(helm, "--kubeconfig=" + folder.resolve("config")), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    public JsonNode get(String path) {
        return Api.JSON.readTree(call(path, null));
    }

    /** The object may be written loosely. */
    public void create(String path, String object) {
        call(path, Api.JSON.readTree(object).toString());
    }

    private String call(String path, String body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(address + path))
                .header("Authorization", "Bearer " + TOKEN)
                .header("Content-Type", "application/json");
        if (body != null) {
            request.POST(HttpRequest.BodyPublishers.ofString(body));
        }
        PemSslStoreDetails authority = PemSslStoreDetails.forCertificate(Folders.read(folder.resolve("apiserver.crt")));
        try {
            HttpResponse<String> answer = HttpClient.newBuilder()
                    .sslContext(
                            SslBundle.of(new PemSslStoreBundle(null, authority)).createSslContext())
                    .build()
                    .send(request.build(), HttpResponse.BodyHandlers.ofString());
            if (answer.statusCode() >= 300) {
                throw new IllegalStateException(answer.body());
            }
            return answer.body();
        } catch (IOException | InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    private void start(String... command) throws IOException {
        Path log = Folders.write(Path.of("target", "logs", Path.of(command[0]).getFileName() + ".log"), "");
        processes.push(new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start());
    }

    @Override
    public void close() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
        FileSystemUtils.deleteRecursively(folder.toFile());
    }
}
