package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.Check;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import jakarta.inject.Singleton;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

/** {@code ops/bloomgate check}. */
@Command(
        name = "check",
        description =
                "Tests the configuration, the database and Redis, and exits with 1 on any problem. Changes nothing.")
final class CheckCommand implements Runnable {
    @ParentCommand
    Main main = new Main();

    @Override
    public void run() {
        main.configFile().checkAndUse();
        // A running daemon has the port.
        System.setProperty("quarkus.http.host-enabled", "false");
        Quarkus.run(Application.class);
    }

    /** What Quarkus runs once it has made the clients that the daemon would use. */
    @Singleton
    static class Application implements QuarkusApplication {
        private final Check check;

        Application(Check check) {
            this.check = check;
        }

        @Override
        public int run(String... arguments) {
            List<Check.Finding> findings = check.run();
            findings.forEach(finding -> System.out.printf(
                    "%-8s %s: %s%n", finding.passed() ? "ok" : "PROBLEM", finding.subject(), finding.text()));
            return findings.stream().allMatch(Check.Finding::passed) ? 0 : Main.FAILED;
        }
    }
}
