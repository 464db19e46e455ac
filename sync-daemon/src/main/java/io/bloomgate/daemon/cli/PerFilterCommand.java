package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.operate.Status;
import java.util.List;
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

    /** Whether the filter is among those that the command runs for when none is named. */
    boolean appliesTo(Status.FilterStatus status) {
        return true;
    }

    /** Whether one filter's result shows something wrong. */
    boolean isFinding(T result) {
        return false;
    }

    @Override
    public Integer call() {
        AdminClient daemon = main.daemon();
        List<String> names = filter != null
                ? List.of(filter)
                : daemon.status().filters().stream()
                        .filter(this::appliesTo)
                        .map(Status.FilterStatus::name)
                        .toList();
        return main.output().forEach(names, name -> runFor(daemon, name), this::isFinding);
    }
}
