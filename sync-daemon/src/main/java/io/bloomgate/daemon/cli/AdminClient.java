package io.bloomgate.daemon.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.common.net.UrlEscapers;
import io.bloomgate.daemon.Status;
import io.bloomgate.daemon.config.ConfigFile;
import io.bloomgate.daemon.config.HttpAddress;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.scan.Rebuilder;
import io.bloomgate.format.Mode;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Talks to the daemon that a configuration describes. */
final class AdminClient {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final ObjectMapper JSON = new ObjectMapper().registerModule(new JavaTimeModule());

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(TIMEOUT)
            .build();
    private final HostAndPort address;

    AdminClient(ConfigFile file) {
        address = new HttpAddress(file.config()).forClients();
    }

    String statusJson() {
        return await(send(request("/status").timeout(TIMEOUT)));
    }

    Status status() {
        return parse(statusJson(), Status.class);
    }

    CompletableFuture<Rebuilder.Finished> rebuild(String filter) {
        return post("/rebuild", filter, "").thenApply(body -> parse(body, Rebuilder.Finished.class));
    }

    void switchMode(String filter, Mode mode) {
        await(post("/mode", filter, "/" + mode.text()));
    }

    private CompletableFuture<String> post(String command, String filter, String rest) {
        return send(request(command + "/" + UrlEscapers.urlPathSegmentEscaper().escape(filter) + rest)
                .POST(HttpRequest.BodyPublishers.noBody()));
    }

    <T> T await(CompletableFuture<T> response) {
        try {
            return response.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Refusal refusal) {
                throw refusal;
            }
            throw new Refusal(
                    e.getCause() instanceof ConnectException
                            ? "No daemon answers at " + address + ". Start one with: ops/bloomgate run --config FILE"
                            : "The daemon at " + address + " did not answer: " + Throwables.getRootCause(e));
        }
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://" + address + path));
    }

    private CompletableFuture<String> send(HttpRequest.Builder request) {
        return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> switch (response.statusCode()) {
                    case 200 -> response.body();
                    case 403, 409 -> throw new Refusal(response.body());
                    default -> throw notADaemon();
                });
    }

    private <T> T parse(String json, Class<T> type) {
        try {
            return JSON.readValue(json, type);
        } catch (JsonProcessingException e) {
            throw notADaemon();
        }
    }

    private Refusal notADaemon() {
        return new Refusal("What answers at " + address + " is not this version's daemon. Check quarkus.http.port.");
    }
}
