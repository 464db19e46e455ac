package io.bloomgate.daemon.cli;

import io.bloomgate.format.Mode;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "mode", description = "Switches what all readers do with a filter's \"absent\", at once.")
final class ModeCommand implements Runnable {
    @ParentCommand
    Main main = new Main();

    @Parameters(index = "0", paramLabel = "FILTER", description = "The filter.")
    String filter = "";

    @Parameters(index = "1", paramLabel = "MODE", description = "off, shadow or enforce.")
    Mode mode = Mode.ENFORCE;

    @Override
    public void run() {
        main.daemon().switchMode(filter, mode);
        main.output().line("%s: %s", filter, mode.text());
        main.output().result(Map.of("filter", filter, "mode", mode.text()));
    }
}
