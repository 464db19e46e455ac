package io.bloomgate.e2e.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Installed;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class DemoIT {
    @Test
    void playsEverySceneAndLeavesNothingBehindWhenStopped() throws IOException {
        Installed.orSkip(Flavour.MARIADB);
        try (Scratch files = Scratch.create("demo")) {
            Path temporary = Files.createDirectory(files.resolve("tmp"));
            String jar = Programs.inCheckout("ops/demonstration/target/bloomgate-demonstration.jar")
                    .toString();
            ChildProcess demo = ChildProcess.start(
                    List.of(Programs.java(), "-Djava.io.tmpdir=" + temporary, "-jar", jar, "--stay"),
                    files.resolve("demo.log"));
            demo.await("the demo has played", () -> demo.log().contains("Things to try"));
            demo.await("it has said all", () -> demo.log().contains("Ctrl-C"));
            assertThat(demo.log())
                    .containsPattern("status page: http://127.0.0.1:\\d+/")
                    .contains("mode posts shadow");
            List<ProcessHandle> servers =
                    ProcessHandle.of(demo.pid()).orElseThrow().children().toList();

            demo.terminate();

            assertThat(servers).hasSize(4).noneMatch(ProcessHandle::isAlive);
            assertThat(temporary).isEmptyDirectory();
        }
    }
}
