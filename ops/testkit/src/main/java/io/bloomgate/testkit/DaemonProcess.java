package io.bloomgate.testkit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;

/** The packaged daemon, run through {@code ops/bloomgate} as a user would run it. */
public final class DaemonProcess implements Closeable {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** The build sets these for all tests. */
    private static final String JVM_OPTIONS = System.getProperty("bloomgate.daemonOptions", "");

    private final int port = Loopback.freePort();
    private final LoopbackHttp http = new LoopbackHttp(port);
    private final Scratch files = Scratch.create("daemon");
    private final AtomicInteger commandsRun = new AtomicInteger();
    private final Map<String, String> environment;
    private final Path checkout;
    private volatile ChildProcess process;

    private DaemonProcess(Builder builder) {
        checkout = builder.checkout;
        environment = new HashMap<>(builder.environment);
        // A killed daemon cannot remove its temporary files, so they go with the rest.
        environment.merge(
                "JAVA_OPTS", JVM_OPTIONS + " -Djava.io.tmpdir=" + files.path(), (given, added) -> given + " " + added);
        Properties settings = new Properties();
        settings.putAll(builder.settings);
        settings.setProperty("quarkus.http.port", String.valueOf(port));
        try (Writer writer = Files.newBufferedWriter(configFile())) {
            settings.store(writer, null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        process = launch();
    }

    /** A configuration for the database's current schema and read-only account, with no filter yet. */
    public static Builder builder(Database database, RedisDeployment redis) {
        Builder builder = builder();
        redis.daemonSettings().forEach(builder::set);
        return builder.set("quarkus.datasource.jdbc.url", database.jdbcUrl())
                .set("quarkus.datasource.username", Database.USER)
                .set("quarkus.datasource.password", Database.PASSWORD);
    }

    /** A configuration that names no server yet. */
    public static Builder builder() {
        return new Builder().environment("JAVA_HOME", System.getProperty("java.home"));
    }

    public int port() {
        return port;
    }

    public LoopbackHttp http() {
        return http;
    }

    public Path configFile() {
        return files.resolve("bloomgate.properties");
    }

    /** The running daemon, to freeze, kill, terminate, or await the exit of. */
    public ChildProcess process() {
        return process;
    }

    public String log() {
        return process.log();
    }

    public void awaitLog(String text) {
        process.await("the log says: " + text, () -> log().contains(text));
    }

    /** Whether the daemon vouches for all its filters, or stands by. */
    public boolean isReady() {
        try {
            return http.get("/q/health/ready").statusCode() == 200;
        } catch (UncheckedIOException notListening) {
            return false;
        }
    }

    public DaemonProcess awaitReady() {
        process.await("the daemon is ready", this::isReady);
        return this;
    }

    public JsonNode status() {
        try {
            return JSON.readTree(http.get("/status").body());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One filter's part of the status. */
    public JsonNode status(String filter) {
        JsonNode status = status();
        for (JsonNode candidate : status.path("filters")) {
            if (candidate.path("name").asText().equals(filter)) {
                return candidate;
            }
        }
        throw new IllegalArgumentException("No filter " + filter + " in " + status);
    }

    /** Runs {@code ops/force-rebuild} to its successful end, and returns what it printed. */
    public String forceRebuild(String... filter) {
        return script("ops/force-rebuild", List.of(filter), nextCommandLog()).awaitSuccess();
    }

    /** Starts {@code ops/bloomgate} with these arguments and this daemon's configuration. */
    public ChildProcess command(String... arguments) {
        return script("ops/bloomgate", List.of(arguments), nextCommandLog());
    }

    /** Starts the daemon after its process has ended, with the same configuration. Does not wait for it. */
    public DaemonProcess startAgain() {
        if (process.isAlive()) {
            throw new IllegalStateException("The daemon is still running");
        }
        process = launch();
        return this;
    }

    @Override
    public void close() {
        process.kill();
        files.close();
    }

    private ChildProcess launch() {
        return script("ops/bloomgate", List.of("run"), files.resolve("daemon.log"));
    }

    private Path nextCommandLog() {
        return files.resolve("command-" + commandsRun.incrementAndGet() + ".log");
    }

    private ChildProcess script(String name, List<String> arguments, Path log) {
        List<String> command = new ArrayList<>(List.of(checkout.resolve(name).toString()));
        command.addAll(arguments);
        command.addAll(List.of("--config", configFile().toString()));
        return ChildProcess.start(command, environment, log);
    }

    /** The daemon's settings. One builder can start several daemons, each on a port of its own. */
    public static final class Builder {
        private final Map<String, String> settings = new HashMap<>();
        private final Map<String, String> environment = new HashMap<>();
        private Path checkout = Programs.inCheckout("");

        private Builder() {}

        /** Runs the daemon and the commands of another built checkout, such as an earlier release's. */
        public Builder checkout(Path directory) {
            checkout = directory;
            return this;
        }

        public Builder filter(String name, String table, String column) {
            return set("bloomgate.filters." + name + ".table", table)
                    .set("bloomgate.filters." + name + ".column", column);
        }

        public Builder set(String key, String value) {
            settings.put(key, value);
            return this;
        }

        /** Sets a variable such as {@code JAVA_OPTS}. */
        public Builder environment(String name, String value) {
            environment.put(name, value);
            return this;
        }

        /** Does not wait: follow with {@link DaemonProcess#awaitReady}. */
        public DaemonProcess start() {
            return new DaemonProcess(this);
        }
    }
}
