package io.bloomgate.e2e.upgrade;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.Scratch;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** An earlier release, built once from git history. It is never installed, since its version may be today's. */
record Release(Path checkout) {
    static final String LAST_COMMIT = "a56d60f";

    /** Of every release so far. */
    private static final String VERSION = "0.1.0-SNAPSHOT";

    static Release last() throws IOException {
        return build(LAST_COMMIT);
    }

    static Release build(String commit) throws IOException {
        Path releases = Files.createDirectories(Programs.cache().resolve("releases"));
        Path checkout = releases.resolve(commit);
        Path builtMark = checkout.resolve("built");
        // Two test runs may share the cache. Closing the channel releases the lock.
        try (FileChannel lock = FileChannel.open(releases.resolve(commit + ".lock"), CREATE, WRITE)) {
            lock.lock();
            if (!Files.exists(builtMark)) {
                unpack(commit, checkout);
                runMaven(checkout);
                Files.createFile(builtMark);
            }
        }
        return new Release(checkout);
    }

    Path jar(String module, String artifact) {
        return checkout.resolve("%s/target/%s-%s.jar".formatted(module, artifact, VERSION));
    }

    /** The SDK and the libraries that it was released with, as its example service has them. */
    List<Path> sdkClasspath() throws IOException {
        try (Stream<Path> jars = Files.list(checkout.resolve("read-sdk/example/target/lib"))) {
            return jars.sorted().toList();
        }
    }

    private static void unpack(String commit, Path checkout) throws IOException {
        try (Scratch files = Scratch.create("release")) {
            String archive = files.resolve("source.tar").toString();
            String repository = Programs.inCheckout("").toString();
            ChildProcess git = ChildProcess.start(
                    List.of("git", "-C", repository, "archive", "--output", archive, commit), files.resolve("git.log"));
            if (git.awaitExit() != 0) {
                throw new IllegalStateException("Release " + commit + " is not in this checkout's git history."
                        + " In a shallow clone, run: git fetch --unshallow\n" + git.log());
            }
            if (Files.exists(checkout)) {
                MoreFiles.deleteRecursively(checkout, RecursiveDeleteOption.ALLOW_INSECURE);
            }
            Files.createDirectories(checkout);
            ChildProcess.start(List.of("tar", "-xf", archive, "-C", checkout.toString()), files.resolve("tar.log"))
                    .awaitSuccess();
        }
    }

    private static void runMaven(Path checkout) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("bloomgate.mavenHome"), "bin", "mvn").toString(),
                "--batch-mode",
                "--no-transfer-progress",
                "-Dmaven.repo.local=" + System.getProperty("bloomgate.localRepository"),
                "-Dmaven.test.skip",
                "-DskipTests",
                "-Dmaven.javadoc.skip",
                "--projects=read-sdk/spring-boot-starter,read-sdk/example,sync-daemon",
                "--also-make",
                "package"));
        if (System.getProperty("bloomgate.mavenMode").equals("offline=true")) {
            command.add("--offline");
        }
        Map<String, String> environment = Map.of("JAVA_HOME", System.getProperty("java.home"));
        try (ChildProcess maven = ChildProcess.start(command, environment, checkout.resolve("maven.log"))) {
            // The release may need libraries that today's build has not downloaded.
            Awaitility.await().atMost(Duration.ofMinutes(15)).until(() -> !maven.isAlive());
            maven.awaitSuccess();
        }
    }
}
