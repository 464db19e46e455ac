package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.Reloader;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

@Command(name = "reload", description = "Has the daemon read its file again, and take up its filters and replicas.")
final class ReloadCommand implements Callable<Integer> {
    @ParentCommand
    Main main = new Main();

    @Override
    public Integer call() {
        Output output = main.output();
        Reloader.Reloaded done = main.daemon().reload();
        output.line("reloaded %s%s", done.file(), done.changes().isEmpty() ? ": no filter or replica has changed" : "");
        done.changes().forEach(change -> output.line("  %s", change));
        done.needRestart().forEach(key -> output.line("  %s: needs a restart", key));
        if (!done.complete()) {
            output.line("The daemon has these settings, and waits for a server to act on them. See: bloomgate status");
        }
        output.result(done);
        boolean isAllInEffect = done.complete() && done.needRestart().isEmpty();
        return output.detailedExitCodes() && !isAllInEffect ? output.code(Exit.FINDING) : 0;
    }
}
