package io.bloomgate.e2e.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import com.google.gson.JsonParser;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Installed;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.LoopbackHttp;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Scratch;
import io.kubernetes.client.openapi.models.V1ConfigMap;
import io.kubernetes.client.openapi.models.V1Deployment;
import io.kubernetes.client.openapi.models.V1PodDisruptionBudget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.yaml.snakeyaml.Yaml;

/**
 * Runs the unpacked tarball on a bare runtime, with the settings that each file in {@code ops/deploy} gives it. Only
 * paths, hosts and ports are changed.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PackagesIT {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String DOCKERFILE = Manual.read("ops/deploy/Dockerfile");
    private static final String REDIS_PASSWORD = UUID.randomUUID().toString();
    private static final String TOKEN = UUID.randomUUID().toString();

    @AutoClose
    private final Scratch files = Scratch.create("packages");

    private final Path home = files.resolve("bloomgate-" + System.getProperty("bloomgate.version"));
    private final Path runtime = files.resolve("jre");

    @AutoClose
    private Database database;

    @AutoClose
    private MainJob job;

    @BeforeAll
    void unpack() throws Exception {
        run(
                "tar",
                "-xzf",
                Programs.inCheckout("sync-daemon/target/" + home.getFileName() + ".tar.gz")
                        .toString());
        run(
                Path.of(System.getProperty("java.home"), "bin", "jlink").toString(),
                "-J-XX:TieredStopAtLevel=1",
                "--add-modules=java.se,jdk.crypto.ec,jdk.unsupported,jdk.zipfs",
                "--output=" + runtime);

        database = Database.start(Installed.orSkip(Flavour.MARIADB));
        database.createSchema("blog");
        database.execute("GRANT ALL ON blog.* TO " + Database.USER);
        Manual.run(database, Manual.read("ops/deploy/compose.sql"));
        job = new MainJob(database);
    }

    @Test
    void systemdAcceptsTheUnit() throws IOException {
        Path unit = Files.writeString(files.resolve("bloomgate.service"), unit());
        // A misspelt key is only a warning.
        assertThat(run(Installed.orSkip("systemd-analyze"), "verify", "--man=no", unit.toString()))
                .doesNotContain("bloomgate.service");
    }

    @Test
    void theUnitsCommandRunsTheSampleConfiguration() throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            Path config = Files.writeString(
                    files.resolve("bloomgate.properties"),
                    Files.readString(home.resolve("deploy/bloomgate.properties"))
                            .replace(":3306", ":" + database.port())
                            .replace(":6379", ":" + redis.port())
                            .replace("change-me", Database.PASSWORD));
            Host host = new Host(variables(unit(), "Environment="), redis.port());
            try (ChildProcess daemon = host.start(find(unit(), "ExecStart=(.*)").split(" ", -1))) {
                daemon.await(
                        "it is ready", () -> host.admin.get("/q/health/ready").statusCode() == 200);
                assertThat(ProcessHandle.of(daemon.pid()).orElseThrow().info().command())
                        .contains(runtime.resolve("bin/java").toString());

                Files.writeString(config, Files.readString(config).replace("=shadow", "=enforce"));
                assertThat(host.start(find(unit(), "ExecReload=(.*)").split(" ", -1))
                                .awaitSuccess())
                        .contains("changed mode");
                host.start(bin("force-rebuild"), "--config=" + config).awaitSuccess();
                job.assertWorks(redis.url());
                assertThat(daemon.terminate()).hasToString(find(unit(), "SuccessExitStatus=(.*)"));
            }
        }
    }

    @Test
    void theComposeFileGivesAWorkingDaemon() throws Exception {
        Map<String, String> secrets = Map.of(
                "MYSQL_ROOT_PASSWORD",
                "unused",
                "MYSQL_PASSWORD",
                Database.PASSWORD,
                "REDIS_PASSWORD",
                REDIS_PASSWORD,
                "BLOOMGATE_ADMIN_TOKEN",
                TOKEN);
        String file = Programs.inCheckout("ops/deploy/compose.yaml").toString();
        String resolved = start(secrets, Installed.orSkip("docker-compose"), "-f", file, "config")
                .awaitSuccess();
        JsonNode services = JSON.valueToTree(new Yaml().<Object>load(resolved)).path("services");

        int port = Loopback.freePort();
        String script = services.at("/redis/command/2")
                .asText()
                .replace("$$", "$")
                .replace("redis-server", Installed.orSkip("redis-server") + " --bind 127.0.0.1 --port " + port);
        Host host = container(strings(services.at("/bloomgate/environment")), port);
        try (ChildProcess redis = start(strings(services.at("/redis/environment")), "sh", "-c", script);
                ChildProcess daemon = host.startImage()) {
            daemon.await(
                    "it is ready", () -> host.monitoring.get("/q/health/ready").statusCode() == 200);
            job.assertWorks("redis://:" + REDIS_PASSWORD + "@127.0.0.1:" + port);
            assertThat(host.admin.get("/status").statusCode()).isEqualTo(401);
            assertThat(host.start(bin("bloomgate"), "status").awaitSuccess()).contains("serving");
            for (ChildProcess process : List.of(redis, daemon)) {
                String commandLine = ProcessHandle.of(process.pid())
                        .orElseThrow()
                        .info()
                        .commandLine()
                        .orElseThrow();
                assertThat(commandLine + process.log()).doesNotContain(REDIS_PASSWORD, Database.PASSWORD, TOKEN);
            }
        }
    }

    @Test
    void theManifestFitsTheKubernetesModels() throws IOException {
        List<JsonNode> objects = manifest();
        assertThat(objects)
                .map(object -> object.path("kind").asText())
                .containsExactly("ConfigMap", "ConfigMap", "Deployment", "PodDisruptionBudget");
        V1ConfigMap.validateJsonElement(JsonParser.parseString(objects.get(0).toString()));
        V1ConfigMap.validateJsonElement(JsonParser.parseString(objects.get(1).toString()));
        V1Deployment.validateJsonElement(JsonParser.parseString(objects.get(2).toString()));
        V1PodDisruptionBudget.validateJsonElement(
                JsonParser.parseString(objects.get(3).toString()));

        String misspelt = objects.get(2).toString().replace("readOnlyRootFilesystem", "readOnlyRootFileSystem");
        assertThatThrownBy(() -> V1Deployment.validateJsonElement(JsonParser.parseString(misspelt)))
                .hasMessageContaining("readOnlyRootFileSystem");
    }

    @Test
    void theManifestGivesALeaderAndAStandby() throws Exception {
        Map<String, String> variables = strings(manifest().get(0).path("data"));
        variables.put("QUARKUS_DATASOURCE_PASSWORD", Database.PASSWORD);
        variables.put("QUARKUS_REDIS_PASSWORD", REDIS_PASSWORD);
        JsonNode pod = manifest().get(2).at("/spec/template");
        assertThat(pod.at("/spec/volumes/0/configMap/name"))
                .isEqualTo(manifest().get(1).at("/metadata/name"));
        Path mounted = Files.createDirectory(files.resolve("mounted"));
        Path file = Files.writeString(
                mounted.resolve("bloomgate.properties"),
                manifest().get(1).at("/data/bloomgate.properties").asText());
        List<String> arguments = new ArrayList<>();
        String mountPath = pod.at("/spec/containers/0/volumeMounts/1/mountPath").asText();
        pod.at("/spec/containers/0/args")
                .forEach(each -> arguments.add(each.asText().replace(mountPath, mounted.toString())));
        assertThat(variables.get("BLOOMGATE_MONITORING_ADDRESS"))
                .endsWith(":" + pod.at("/spec/containers/0/ports/0/containerPort"));
        List<String> paths = new ArrayList<>(pod.findValues("httpGet").stream()
                .map(probe -> probe.path("path").asText())
                .toList());
        paths.add(pod.at("/metadata/annotations/prometheus.io~1path").asText());
        assertThat(paths).hasSize(4);

        try (RedisServer redis = RedisServer.start("--requirepass", REDIS_PASSWORD)) {
            Host first = container(variables, redis.port());
            Host second = container(variables, redis.port());
            try (ChildProcess leader = first.startImage(arguments)) {
                leader.await("its probes pass", () -> first.answers(paths));
                try (ChildProcess standby = second.startImage(arguments)) {
                    standby.await("its probes pass", () -> second.answers(paths));
                    assertThat(second.admin.get("/status").body()).contains("standby");

                    leader.terminate();
                    standby.await(
                            "it serves",
                            () -> second.admin.get("/status").body().contains("\"serving\""));
                    Files.writeString(file, Files.readString(file).replace("shadow", "enforce"));
                    assertThat(second.start(bin("bloomgate"), "reload").awaitSuccess())
                            .contains("changed mode");
                    job.assertWorks("redis://:" + REDIS_PASSWORD + "@127.0.0.1:" + redis.port());
                }
            }
        }
    }

    private String unit() throws IOException {
        return Files.readString(home.resolve("deploy/bloomgate.service"))
                .replace("/opt/bloomgate", home.toString())
                .replace("/etc/bloomgate", files.path().toString());
    }

    private List<JsonNode> manifest() throws IOException {
        List<JsonNode> objects = new ArrayList<>();
        new Yaml()
                .loadAll(Files.readString(home.resolve("deploy/kubernetes.yaml")))
                .forEach(object -> objects.add(JSON.valueToTree(object)));
        return objects;
    }

    private Host container(Map<String, String> given, int redisPort) {
        Map<String, String> variables = variables(DOCKERFILE, "ENV ");
        variables.remove("PATH");
        variables.putAll(given);
        return new Host(variables, redisPort);
    }

    private static Map<String, String> variables(String file, String keyword) {
        List<String> assignments = file.lines()
                .filter(line -> line.startsWith(keyword))
                .map(line -> line.substring(keyword.length()))
                .toList();
        return new HashMap<>(Splitter.on('\n')
                .withKeyValueSeparator(Splitter.on('=').limit(2))
                .split(String.join("\n", assignments)));
    }

    private static Map<String, String> strings(JsonNode object) {
        Map<String, String> values = new HashMap<>();
        object.properties()
                .forEach(entry -> values.put(entry.getKey(), entry.getValue().asText()));
        return values;
    }

    private static String find(String text, String regex) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    private String bin(String name) {
        return home.resolve("bin").resolve(name).toString();
    }

    private String run(String... command) {
        return start(Map.of(), command).awaitSuccess();
    }

    private ChildProcess start(Map<String, String> variables, String... command) {
        return ChildProcess.start(List.of(command), variables, files.resolve(UUID.randomUUID() + ".log"));
    }

    /** One machine's or container's variables, moved to free ports on loopback. */
    private final class Host {
        private final int adminPort = Loopback.freePort();
        private final int monitoringPort = Loopback.freePort();
        private final LoopbackHttp admin = new LoopbackHttp(adminPort);
        private final LoopbackHttp monitoring = new LoopbackHttp(monitoringPort);
        private final Map<String, String> variables;

        Host(Map<String, String> given, int redisPort) {
            variables = new HashMap<>(given);
            variables.replaceAll((name, value) -> value.replace("0.0.0.0", Loopback.HOST)
                    .replace(":8481", ":" + monitoringPort)
                    .replace("mysql:3306", Loopback.HOST + ":" + database.port())
                    .replace("redis:6379", Loopback.HOST + ":" + redisPort));
            variables.put("QUARKUS_HTTP_PORT", String.valueOf(adminPort));
            variables.put("JAVA_HOME", runtime.toString());
            variables.merge("JAVA_OPTS", " -XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + files.path(), String::concat);
        }

        ChildProcess start(String... command) {
            return PackagesIT.this.start(variables, command);
        }

        ChildProcess startImage() {
            return startImage(List.of(find(DOCKERFILE, "CMD \\[\"(.*)\"]")));
        }

        ChildProcess startImage(List<String> arguments) {
            List<String> command = new ArrayList<>(arguments);
            command.add(0, bin(find(DOCKERFILE, "ENTRYPOINT \\[\"(.*)\"]")));
            return start(command.toArray(String[]::new));
        }

        boolean answers(List<String> paths) {
            return paths.stream().allMatch(path -> monitoring.get(path).statusCode() == 200);
        }
    }
}
