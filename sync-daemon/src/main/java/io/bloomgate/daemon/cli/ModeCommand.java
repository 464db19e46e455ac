package io.bloomgate.daemon.cli;

import io.bloomgate.format.Mode;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** {@code ops/bloomgate mode}. */
@Command(name = "mode", description = "Switches what all readers do with a filter's \"absent\", at once.")
final class ModeCommand implements Runnable {
    @ParentCommand
    Main main = new Main();

    @Parameters(index = "0", paramLabel = "FILTER")
    String filter = "";

    @Parameters(index = "1", paramLabel = "MODE", description = "off, shadow or enforce.")
    Mode mode = Mode.ENFORCE;

    @Override
    public void run() {
        new AdminClient(main.configFile()).switchMode(filter, mode);
        System.out.println(filter + ": " + mode.text());
    }
}
