package io.bloomgate.daemon.cli;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.bloomgate.daemon.operate.Status;
import io.bloomgate.daemon.rebuild.History;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;

@Command(
        name = "rebuild",
        aliases = "force-rebuild",
        description = "Rebuilds now, and exits with 0 once a generation serves that has every row committed before"
                + " the call.")
final class RebuildCommand extends PerFilterCommand<RebuildCommand.Rebuilt> {
    record Rebuilt(String filter, @JsonUnwrapped History.Finished finished) {}

    @Override
    Rebuilt runFor(AdminClient daemon, String name) {
        boolean onlyEvicts = daemon.status().filters().stream()
                .anyMatch(filter -> filter.name().equals(name) && !filter.gate());
        CompletableFuture<History.Finished> rebuild = daemon.rebuild(name);
        ProgressLine.show(main.output(), name, rebuild, () -> progress(daemon, name));
        History.Finished finished = daemon.await(rebuild);
        if (onlyEvicts) {
            main.output().line("%s: it only evicts, so there is nothing to rebuild", name);
        } else {
            main.output()
                    .line(
                            "%s: rebuilt from %,d rows in %,d ms; the old generation lacked %,d keys",
                            name, finished.rows(), finished.millis(), finished.drift());
        }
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
