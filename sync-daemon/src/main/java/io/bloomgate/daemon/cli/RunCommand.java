package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.Daemon;
import io.bloomgate.daemon.config.HttpAddress;
import io.bloomgate.daemon.config.Refusal;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import jakarta.inject.Singleton;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

/** {@code ops/bloomgate run}. */
@Command(name = "run", description = "Becomes the daemon, in the foreground.")
final class RunCommand implements Runnable {
    @ParentCommand
    Main main = new Main();

    @Override
    public void run() {
        new HttpAddress(main.configFile().checkAndUse()).checkFree();
        Quarkus.run(Application.class);
    }

    /** What Quarkus runs once it has started. */
    @Singleton
    static class Application implements QuarkusApplication {
        private final Daemon daemon;

        Application(Daemon daemon) {
            this.daemon = daemon;
        }

        @Override
        public int run(String... arguments) throws InterruptedException {
            try {
                daemon.run();
                return 0;
            } catch (Refusal refusal) {
                return Main.report(refusal);
            }
        }
    }
}
