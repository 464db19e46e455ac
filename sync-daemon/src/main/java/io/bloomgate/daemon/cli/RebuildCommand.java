package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.Status;
import io.bloomgate.daemon.scan.Rebuilder;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** {@code ops/force-rebuild}. */
@Command(name = "rebuild", description = "Rebuilds now, and exits with 0 once the new generation serves.")
final class RebuildCommand implements Callable<Integer> {
    @ParentCommand
    Main main = new Main();

    @Parameters(arity = "0..1", paramLabel = "FILTER", description = "The filter; all of them if left out.")
    @Nullable
    String filter;

    @Override
    public Integer call() throws InterruptedException {
        AdminClient daemon = new AdminClient(main.configFile());
        List<String> names = filter == null
                ? daemon.status().filters().stream()
                        .map(Status.FilterStatus::name)
                        .toList()
                : List.of(filter);
        for (String name : names) {
            rebuild(daemon, name);
        }
        return 0;
    }

    private static void rebuild(AdminClient daemon, String name) throws InterruptedException {
        CompletableFuture<Rebuilder.Finished> rebuild = daemon.rebuild(name);
        CountDownLatch ended = new CountDownLatch(1);
        rebuild.whenComplete((finished, failure) -> ended.countDown());
        while (!ended.await(1, TimeUnit.SECONDS)) {
            for (Status.FilterStatus status : daemon.status().filters()) {
                Status.Scan scan = status.scan();
                if (status.name().equals(name)) {
                    System.out.println(name + ": " + (scan == null ? "waiting" : progress(scan)));
                }
            }
        }
        Rebuilder.Finished finished = daemon.await(rebuild);
        System.out.printf(
                Locale.ROOT,
                "%s: rebuilt from %,d rows in %,d ms; the old generation lacked %,d keys%n",
                name,
                finished.rows(),
                finished.millis(),
                finished.drift());
    }

    static String progress(Status.Scan scan) {
        return scan.expected() == 0
                ? "counting rows"
                : String.format(Locale.ROOT, "%,d of %,d rows scanned", scan.scanned(), scan.expected());
    }
}
