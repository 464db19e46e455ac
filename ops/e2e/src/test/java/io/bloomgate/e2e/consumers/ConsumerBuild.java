package io.bloomgate.e2e.consumers;

import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.Scratch;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/**
 * Installs the built artifacts, and builds a copy of ops/consumers on them. The repository is a private one that links
 * to every group of the user's but Bloomgate's, so downloads are shared and nothing there is replaced.
 */
final class ConsumerBuild implements AutoCloseable {
    static final String BEFORE_THE_MOVE = "before-the-move";

    private static final String VERSION = System.getProperty("bloomgate.version");

    private final Scratch files = Scratch.create("consumers");
    private final Path repository = files.resolve("repository");

    ConsumerBuild() throws IOException {
        Path shared = Path.of(System.getProperty("bloomgate.localRepository"));
        // The applications' downloads have top directories that the main build does not make.
        for (String top : List.of("ch", "javax", "redis")) {
            Files.createDirectories(shared.resolve(top));
        }
        linkAllBut("io", shared, repository);
        linkAllBut("bloomgate", shared.resolve("io"), repository.resolve("io"));
        install("bloomgate-parent", "pom.xml", "pom");
        installModule("bloomgate-format", "read-sdk/format");
        installModule("bloomgate-sdk", "read-sdk/client");
        installModule("bloomgate-spring-boot-starter", "read-sdk/spring-boot-starter");
        copy("ops/consumers", files.path());
        copy(".mvn", files.resolve(".mvn"));
        copy("ops/consumers/spring-boot-3.5", files.resolve(BEFORE_THE_MOVE));
        TheMove.undo(files.resolve(BEFORE_THE_MOVE));
        replace(BEFORE_THE_MOVE + "/pom.xml", ">spring-boot-3.5<", ">" + BEFORE_THE_MOVE + "<");
        replace("pom.xml", "</modules>", "<module>" + BEFORE_THE_MOVE + "</module></modules>");
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("bloomgate.mavenHome"), "bin", "mvn").toString(),
                "--batch-mode",
                "--no-transfer-progress",
                "-Dmaven.repo.local=" + repository,
                "-Dbloomgate.version=" + VERSION,
                "package"));
        if (System.getProperty("bloomgate.mavenMode").equals("offline=true")) {
            command.add("--offline");
        }
        Map<String, String> environment =
                Map.of("JAVA_HOME", System.getProperty("java.home"), "MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
        try (ChildProcess maven = ChildProcess.start(command, environment, files.resolve("maven.log"))) {
            // A first run downloads three Spring Boots, which can outlast the usual patience.
            Awaitility.await().atMost(Duration.ofMinutes(15)).until(() -> !maven.isAlive());
            maven.awaitSuccess();
        }
    }

    Path target(String application) {
        return files.resolve(application + "/target");
    }

    /** What the application needs at run time. */
    List<Path> jars(String application) throws IOException {
        return Stream.of(Files.readString(target(application).resolve("classpath"))
                        .split(File.pathSeparator))
                .map(Path::of)
                .toList();
    }

    private void replace(String file, String old, String replacement) throws IOException {
        Files.writeString(
                files.resolve(file), Files.readString(files.resolve(file)).replace(old, replacement));
    }

    private static void linkAllBut(String name, Path from, Path to) throws IOException {
        Files.createDirectories(to);
        try (Stream<Path> entries = Files.list(from)) {
            for (Path entry : entries.filter(path -> !path.endsWith(name)).toList()) {
                Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
            }
        }
    }

    private void installModule(String artifact, String module) throws IOException {
        install(artifact, module + "/pom.xml", "pom");
        install(artifact, "%s/target/%s-%s.jar".formatted(module, artifact, VERSION), "jar");
    }

    private void install(String artifact, String file, String extension) throws IOException {
        Path directory = Files.createDirectories(repository.resolve(Path.of("io", "bloomgate", artifact, VERSION)));
        Files.copy(Programs.inCheckout(file), directory.resolve(artifact + "-" + VERSION + "." + extension));
    }

    private static void copy(String directory, Path to) throws IOException {
        Path from = Programs.inCheckout(directory);
        try (Stream<Path> tree = Files.walk(from)) {
            for (Path file :
                    tree.filter(Files::isRegularFile).map(from::relativize).toList()) {
                if (!file.toString().contains("/target/")) {
                    Files.createDirectories(to.resolve(file).getParent());
                    Files.copy(from.resolve(file), to.resolve(file));
                }
            }
        }
    }

    @Override
    public void close() {
        files.close();
    }
}
