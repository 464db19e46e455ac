package io.bloomgate.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;

/** How a daemon refuses a server that it cannot work with. */
final class Refusals {
    private Refusals() {}

    /** Asserts that {@code run} stops with one line, and that {@code check} gives the same as a problem. */
    static String refusalOf(Rig rig, DaemonProcess.Builder settings) {
        rig.redis().commands().flushall();
        try (DaemonProcess daemon = settings.start();
                ChildProcess check = daemon.command("check")) {
            Patient.await("it ends or goes on")
                    .until(() -> !daemon.process().isAlive() || daemon.log().matches("(?s).*(Leading|trying again).*"));
            assertThat(daemon.log())
                    .startsWith("bloomgate: ")
                    .hasLineCount(1)
                    .doesNotContain("Exception", Database.PASSWORD);
            assertThat(daemon.process().awaitExit()).isOne();
            assertThat(rig.redis().commands().dbsize()).isZero();

            String refusal = daemon.log().substring("bloomgate: ".length()).strip();
            assertThat(check.awaitExit()).isOne();
            assertThat(check.log().lines()).anyMatch(line -> line.startsWith("PROBLEM") && line.endsWith(refusal));
            return refusal;
        }
    }
}
