package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.operate.Status;
import io.bloomgate.daemon.operate.Verification;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;

@Command(
        name = "verify",
        description = "Compares the table with the bits in Redis, and fails on a missing key. Changes nothing.")
final class VerifyCommand extends PerFilterCommand<Verification.Result> {
    @Override
    Verification.Result runFor(AdminClient daemon, String name) {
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

    @Override
    boolean appliesTo(Status.FilterStatus status) {
        return status.gate();
    }

    @Override
    boolean isFinding(Verification.Result found) {
        return found.missing() > 0;
    }
}
