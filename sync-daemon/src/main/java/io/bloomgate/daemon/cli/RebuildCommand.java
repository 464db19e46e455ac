package io.bloomgate.daemon.cli;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.bloomgate.daemon.operate.Status;
import io.bloomgate.daemon.rebuild.History;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "rebuild",
        aliases = "force-rebuild",
        description = "Rebuilds now, and exits with 0 once a generation serves that has every row committed before"
                + " the call.")
final class RebuildCommand implements Callable<Integer> {
    @ParentCommand
    Main main = new Main();

    @Parameters(arity = "0..1", paramLabel = "FILTER", description = "The filter; all of them if left out.")
    @Nullable
    String filter;

    private record Rebuilt(String filter, @JsonUnwrapped History.Finished finished) {}

    @Override
    public Integer call() {
        AdminClient daemon = main.daemon();
        return main.output().forEach(daemon.filters(filter), name -> rebuild(daemon, name), rebuilt -> false);
    }

    private Rebuilt rebuild(AdminClient daemon, String name) {
        CompletableFuture<History.Finished> rebuild = daemon.rebuild(name);
        ProgressLine.show(main.output(), name, rebuild, () -> progress(daemon, name));
        History.Finished finished = daemon.await(rebuild);
        main.output()
                .line(
                        "%s: rebuilt from %,d rows in %,d ms; the old generation lacked %,d keys",
                        name, finished.rows(), finished.millis(), finished.drift());
        return new Rebuilt(name, finished);
    }

    private static ProgressLine.State progress(AdminClient daemon, String name) {
        for (Status.FilterStatus status : daemon.status().filters()) {
            Status.Scan scan = status.scan();
            if (status.name().equals(name) && scan != null) {
                return ProgressLine.State.of(scan);
            }
        }
        return ProgressLine.State.of("waiting");
    }
}
