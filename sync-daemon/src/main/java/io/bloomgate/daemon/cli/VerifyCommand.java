package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.operate.Verification;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "verify",
        description = "Compares the table with the bits in Redis, and fails on a missing key. Changes nothing.")
final class VerifyCommand implements Callable<Integer> {
    @ParentCommand
    Main main = new Main();

    @Parameters(arity = "0..1", paramLabel = "FILTER", description = "The filter; all of them if left out.")
    @Nullable
    String filter;

    @Override
    public Integer call() {
        AdminClient daemon = main.daemon();
        return main.output()
                .forEach(daemon.filters(filter), name -> verify(daemon, name), found -> found.missing() > 0);
    }

    private Verification.Result verify(AdminClient daemon, String name) {
        Output output = main.output();
        CompletableFuture<Verification.Result> verification = daemon.verify(name);
        ProgressLine.show(output, name, verification, () -> {
            Verification.Progress progress = daemon.verifyProgress(name);
            return progress.expected() == 0
                    ? ProgressLine.State.of("starting")
                    : ProgressLine.State.ofRows(progress.scanned(), progress.expected());
        });
        Verification.Result found = daemon.await(verification);
        if (found.missing() == 0) {
            output.line("%s: Redis has the keys of all %,d rows (%,d ms)", name, found.rows(), found.millis());
        } else {
            output.line(
                    "%s: Redis LACKS %s%,d keys of %,d rows read, such as %s. Readers may have been told that those rows do not exist. The filter is now not trusted until it has been rebuilt. Look for writes with sql_log_bin=0.",
                    name,
                    found.complete() ? "" : "at least ",
                    found.missing(),
                    found.rows(),
                    // Quoted, so that no key can steer the terminal.
                    Output.asJson(found.examples()));
        }
        return found;
    }
}
