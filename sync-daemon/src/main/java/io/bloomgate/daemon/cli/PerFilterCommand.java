package io.bloomgate.daemon.cli;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** A command that the daemon runs for the named filter, or else for each of its filters in turn. */
abstract class PerFilterCommand<T> implements Callable<Integer> {
    @ParentCommand
    Main main = new Main();

    @Parameters(arity = "0..1", paramLabel = "FILTER", description = "The filter; all of them if left out.")
    @Nullable
    String filter;

    abstract T runFor(AdminClient daemon, String name);

    /** Whether one filter's result shows something wrong. */
    boolean isFinding(T result) {
        return false;
    }

    @Override
    public Integer call() {
        AdminClient daemon = main.daemon();
        return main.output().forEach(daemon.filters(filter), name -> runFor(daemon, name), this::isFinding);
    }
}
