package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.config.HttpAddress;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

@Command(name = "run", description = "Becomes the daemon, in the foreground.")
final class RunCommand implements Runnable {
    @ParentCommand
    Main main = new Main();

    @Override
    public void run() {
        new HttpAddress(main.configFile().checkAndUse()).checkFree();
        if (main.json) {
            System.setProperty("quarkus.log.console.stderr", "true");
        }
        InQuarkus.run(main.output(), beans -> {
            beans.daemon().get().run();
            return 0;
        });
    }
}
