package io.bloomgate.e2e.consumers;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.LoopbackHttp;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.Rig;
import java.io.File;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/** One of the applications of ops/consumers, as a process. It loads no unconfirmed key, so a 404 is the filter's. */
final class App implements AutoCloseable {
    private static final Pattern MEASURED = Pattern.compile("\"value\":([0-9.E]+)");

    final LoopbackHttp http = new LoopbackHttp(Loopback.freePort());
    private final ChildProcess process;

    /** Does not wait for it. */
    App(ConsumerBuild build, String name, Rig rig, Map<String, String> more) throws IOException {
        Path target = build.target(name);
        List<String> command = new ArrayList<>(List.of(Programs.java(), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
        command.add("-Djava.io.tmpdir=" + target);
        if (name.equals("quarkus")) {
            command.addAll(List.of("-jar", "quarkus-app/quarkus-run.jar"));
        } else {
            String jars = build.jars(name).stream().map(Path::toString).collect(joining(File.pathSeparator));
            command.addAll(List.of("-cp", "app.jar" + File.pathSeparator + jars, "com.example.App"));
        }
        Map<String, String> environment = new HashMap<>(more);
        set(environment, Loopback.HOST, "SERVER_ADDRESS", "QUARKUS_HTTP_HOST");
        set(environment, String.valueOf(http.port()), "SERVER_PORT", "QUARKUS_HTTP_PORT");
        set(environment, rig.redis().url(), "REDIS_URL", "SPRING_DATA_REDIS_URL");
        set(environment, rig.database.jdbcUrl(), "DB_URL");
        set(environment, Database.USER, "DB_USER");
        set(environment, Database.PASSWORD, "DB_PASSWORD");
        set(environment, "0", "BLOOMGATE_UNCONFIRMEDLOADSPERSECOND");
        process = ChildProcess.start(command, environment, target.resolve("app.log"));
    }

    private static void set(Map<String, String> environment, String value, String... names) {
        List.of(names).forEach(name -> environment.put(name, value));
    }

    App awaitStart() {
        process.await("it rejects a key", () -> http.get("/posts/1000000").statusCode() == 404);
        return this;
    }

    /** On a busy machine a fence can be late, which gives a 503 and never a wrong answer. */
    HttpResponse<String> answer(String path) {
        HttpResponse<String> first = http.get(path);
        HttpResponse<String> reply = first.statusCode() != 503
                ? first
                : Patient.await("an answer").until(() -> http.get(path), next -> next.statusCode() != 503);
        assertThat(reply.statusCode()).withFailMessage(process::log).isLessThan(500);
        return reply;
    }

    HttpResponse<String> post(String path) {
        HttpResponse<String> reply = http.send("POST", path, "");
        assertThat(reply.statusCode()).withFailMessage(process::log).isLessThan(400);
        return reply;
    }

    /** How often the cache's methods have run, by the actuator. */
    long misses(String cache) {
        String metric = answer("/actuator/metrics/cache.gets?tag=result:miss&tag=cache:" + cache)
                .body();
        return (long) Double.parseDouble(
                MEASURED.matcher(metric).results().findFirst().orElseThrow().group(1));
    }

    /** Returns the page once it comes from the cache. */
    String awaitHit(String cache, String path) {
        return Patient.await(path + " is a hit")
                .until(
                        () -> {
                            long before = misses(cache);
                            String page = answer(path).body();
                            return misses(cache) == before ? page : null;
                        },
                        Objects::nonNull);
    }

    String log() {
        return process.log();
    }

    @Override
    public void close() {
        process.close();
    }
}
