package io.bloomgate.daemon.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.base.CharMatcher;
import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.common.net.UrlEscapers;
import io.bloomgate.daemon.Reloader;
import io.bloomgate.daemon.config.ConfigFile;
import io.bloomgate.daemon.config.HttpAddress;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.operate.Explanation;
import io.bloomgate.daemon.operate.Purge;
import io.bloomgate.daemon.operate.Status;
import io.bloomgate.daemon.operate.Verification;
import io.bloomgate.daemon.rebuild.History;
import io.bloomgate.daemon.rebuild.Rebuilder;
import io.bloomgate.format.Mode;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.eclipse.microprofile.config.Config;
import org.jspecify.annotations.Nullable;

/** Talks to the daemon that a configuration describes. */
final class AdminClient {
    private static final String TOKEN = "bloomgate.admin-token";
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    /** For the commands that wait for a server, within limits of their own. */
    private static final Duration COMMAND_TIMEOUT = Duration.ofMinutes(2);

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .connectTimeout(TIMEOUT)
            .build();
    private final HostAndPort address;
    private final Optional<String> token;

    AdminClient(ConfigFile file) {
        Config config = file.config();
        address = new HttpAddress(config).forClients();
        token = config.getOptionalValue(TOKEN, String.class);
        // The HTTP client would refuse such a token too, but would print it in its message.
        if (!token.stream().allMatch(CharMatcher.inRange('!', '~')::matchesAllOf)) {
            throw new Refusal(TOKEN + " must be visible ASCII characters, with no space.");
        }
    }

    <T> T get(String path, Class<T> type) {
        return await(send(request(path).timeout(TIMEOUT), type));
    }

    Status status() {
        return get("/status", Status.class);
    }

    /** The named filter, or else all of the daemon's. */
    List<String> filters(@Nullable String named) {
        return named != null
                ? List.of(named)
                : status().filters().stream().map(Status.FilterStatus::name).toList();
    }

    CompletableFuture<History.Finished> rebuild(String filter) {
        return send(post(path("/rebuild", filter), ""), History.Finished.class);
    }

    Rebuilder.Cancellation cancel(String filter, Duration hold) {
        return command(path("/cancel", filter) + "?hold=" + hold.toSeconds(), "", Rebuilder.Cancellation.class);
    }

    CompletableFuture<Verification.Result> verify(String filter) {
        return send(post(path("/verify", filter), ""), Verification.Result.class);
    }

    Verification.Progress verifyProgress(String filter) {
        return get(path("/verify", filter), Verification.Progress.class);
    }

    Explanation explain(String filter, String key) {
        return command(path("/explain", filter), key, Explanation.class);
    }

    String drop(String filter, String key) {
        return command(path("/drop", filter), key, String.class);
    }

    void switchMode(String filter, Mode mode) {
        command(path("/mode", filter) + "/" + mode.text(), "", String.class);
    }

    CompletableFuture<Purge.Result> purge(String filter) {
        return send(post(path("/purge", filter), ""), Purge.Result.class);
    }

    Reloader.Reloaded reload() {
        return command("/reload", "", Reloader.Reloaded.class);
    }

    long purgeProgress(String filter) {
        return get(path("/purge", filter), Long.class);
    }

    <T> T await(CompletableFuture<T> response) {
        try {
            return response.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Refusal refusal) {
                throw refusal;
            }
            throw e.getCause() instanceof ConnectException
                    ? new NoDaemon(address)
                    : new Refusal("The daemon at " + address + " did not answer: " + Throwables.getRootCause(e));
        }
    }

    private <T> T command(String path, String body, Class<T> type) {
        return await(send(post(path, body).timeout(COMMAND_TIMEOUT), type));
    }

    private static String path(String command, String filter) {
        if (filter.matches("\\.{0,2}")) {
            throw new Refusal("'" + filter + "' is not a filter's name.");
        }
        return command + "/" + UrlEscapers.urlPathSegmentEscaper().escape(filter);
    }

    private HttpRequest.Builder post(String path, String body) {
        return request(path)
                .header("Content-Type", "text/plain; charset=utf-8")
                .POST(HttpRequest.BodyPublishers.ofString(body));
    }

    private HttpRequest.Builder request(String path) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://" + address + path));
        token.ifPresent(secret -> request.header("Authorization", "Bearer " + secret));
        return request;
    }

    private <T> CompletableFuture<T> send(HttpRequest.Builder request, Class<T> type) {
        return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> switch (response.statusCode()) {
                    case 200 -> parse(response.body(), type);
                    case 401 ->
                        throw new Refusal("The daemon at " + address + " needs its " + TOKEN
                                + ", and this configuration has " + (token.isPresent() ? "another." : "none."));
                    case 403, 409 -> throw new Refusal(response.body());
                    default -> throw notADaemon();
                });
    }

    private <T> T parse(String json, Class<T> type) {
        try {
            return Output.JSON.readValue(json, type);
        } catch (JsonProcessingException e) {
            throw notADaemon();
        }
    }

    private Refusal notADaemon() {
        return new Refusal("What answers at " + address + " is not this version's daemon. Check quarkus.http.port.");
    }
}
