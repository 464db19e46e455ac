package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.fasterxml.jackson.databind.JsonNode;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.RedisServer;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;

/** The table, Redis, and a daemon that serves the table's filter. */
final class Testbed implements Closeable {
    static final String FILTER = "posts";
    static final double FALSE_POSITIVE_RATE = 0.0001;
    private static final Duration LONGEST_BUILD = Duration.ofHours(1);

    final PostTable table;
    final Keys keys;
    final RedisPlace redis;
    final DaemonProcess daemon;
    final DaemonProcess.Builder builder;
    final long firstBuildMillis;
    final Servers servers;
    private @Nullable Recipe recipe;
    private boolean daemonStopped;

    Testbed(Options options, Servers servers) throws SQLException {
        this(options, servers, "", Map.of());
    }

    /** Takes over the servers. The command line's options and settings override these. */
    Testbed(Options options, Servers servers, String jvmOptions, Map<String, String> settings) throws SQLException {
        this.servers = servers;
        redis = servers.redis();
        table = servers.table();
        keys = table.keys;
        checkState(table.load(keys.present()).isPresent(), "SQL and Java disagree on the ids.");
        System.out.printf("Seeded %,d rows.%n", keys.rows());
        builder = servers.daemon()
                .filter(FILTER, "posts", "id")
                // Far enough off not to fall into a run.
                .set(
                        "bloomgate.rebuild-cron",
                        "0 "
                                + LocalTime.now(ZoneId.systemDefault())
                                        .minusHours(2)
                                        .getHour() + " * * *")
                .environment("JAVA_OPTS", jvmOptions + " " + options.daemonOptions);
        settings.forEach(builder::set);
        options.daemonSettings.forEach(builder::set);
        daemon = builder.start();
        Awaitility.await("the filter is built")
                .atMost(LONGEST_BUILD)
                .pollInterval(Duration.ofMillis(250))
                .until(() -> !daemon.process().isAlive() || daemon.isReady() || isRefused());
        checkState(daemon.isReady(), "The daemon does not serve:\n%s", daemon.log());
        firstBuildMillis = status().path("lastRebuild").path("millis").asLong();
    }

    /** With the same settings. The caller closes it. */
    DaemonProcess startAnotherDaemon() {
        return builder.start();
    }

    /** For a scenario that goes on without one. */
    void stopDaemon() {
        daemon.process().terminate();
        daemonStopped = true;
    }

    double daemonCpuNanos() {
        return daemonStopped ? Double.NaN : (double) daemon.process().cpuTime().toNanos();
    }

    private boolean isRefused() {
        return daemon.log().contains("rebuild of filter '" + FILTER + "' failed");
    }

    /** The capacity that the daemon chooses. */
    long capacity() {
        return keys.capacity();
    }

    Recipe recipe() {
        if (recipe == null) {
            recipe = new Recipe(redis, keys);
        }
        return recipe;
    }

    /** Returns once the new generation serves. The command would add a JVM's start to the time. */
    void rebuild() throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(daemon.http().url("/rebuild/" + FILTER)))
                .POST(HttpRequest.BodyPublishers.noBody())
                .version(HttpClient.Version.HTTP_1_1)
                .timeout(LONGEST_BUILD)
                .build();
        HttpResponse<String> response = HttpClient.newBuilder()
                .proxy(HttpClient.Builder.NO_PROXY)
                .build()
                .send(request, HttpResponse.BodyHandlers.ofString());
        checkState(response.statusCode() == 200, "The rebuild failed: %s", response.body());
    }

    JsonNode status() {
        return daemon.status(FILTER);
    }

    /** A field of INFO, summed over the primaries. */
    double redisInfo(String field) {
        return redisInfo().applyAsDouble(field);
    }

    /** The same for any field, from one reply of each primary. A reply adds to the bytes that Redis has sent. */
    ToDoubleFunction<String> redisInfo() {
        return servers.redisInfo();
    }

    /** Only for scenarios that run on throwaway servers. */
    List<RedisServer> redisPrimaries() {
        return ((ThrowawayServers) servers).deployment.primaries();
    }

    @Override
    public void close() {
        if (recipe != null) {
            recipe.close();
        }
        // Not killed, so that a flight recording is written.
        daemon.process().terminate();
        daemon.close();
        servers.close();
    }
}
