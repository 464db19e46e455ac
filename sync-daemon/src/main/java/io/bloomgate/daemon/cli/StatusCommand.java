package io.bloomgate.daemon.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.bloomgate.daemon.operate.Status;
import io.bloomgate.daemon.rebuild.History;
import io.bloomgate.daemon.source.settle.Replicas;
import java.time.Instant;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

/** {@code bloomgate status}. */
@Command(name = "status", description = "Shows each filter's state, rows, size, fill, lag, and last and next rebuild.")
final class StatusCommand implements Callable<Integer> {
    @ParentCommand
    Main main = new Main();

    @Override
    public Integer call() {
        Output output = main.output();
        JsonNode sent = main.daemon().status(JsonNode.class);
        Status status = Output.JSON.convertValue(sent, Status.class);
        output.result(sent);
        if (!output.json()) {
            print(status);
        }
        return output.detailedExitCodes() && (!status.ready() || status.doubtsACache()) ? output.code(Exit.FINDING) : 0;
    }

    private static void print(Status status) {
        System.out.println("daemon: " + word(status.role())
                + (status.lagMillis() == null ? "" : ", stream lag " + status.lagMillis() + " ms"));
        if (status.problem() != null) {
            line("problem", status.problem());
        }
        for (Replicas.Standing replica : status.replicas()) {
            line(
                    "replica",
                    replica.address() + ": "
                            + (replica.problem() == null
                                    ? "lag " + replica.lagMillis() + " ms"
                                    : replica.problem() + " All loads read the primary."));
        }
        status.filters().forEach(StatusCommand::print);
    }

    private static void print(Status.FilterStatus filter) {
        System.out.printf("%n%s (%s): %s%n", filter.name(), filter.source(), word(filter.state()));
        if (filter.reason() != null) {
            line("reason", filter.reason());
        }
        if (filter.mode() != null) {
            line("mode", filter.mode());
        }
        for (Status.DoubtedCache doubted : filter.doubtedCaches()) {
            line(
                    "doubted",
                    "Cache '" + doubted.cache() + "' rejects nothing. " + doubted.reason()
                            + (doubted.key() == null ? "" : " The key: " + Output.JSON.valueToTree(doubted.key())));
        }
        if (filter.capacity() > 0) {
            line(
                    "rows",
                    String.format(
                            Locale.ROOT,
                            "%,d of %,d (%.0f %% full)",
                            filter.rows(),
                            filter.capacity(),
                            100 * filter.fill()));
            line("size", String.format(Locale.ROOT, "%,d KiB", filter.bytes() >> 10));
            line("passes", String.format(Locale.ROOT, "%.4f %% of absent keys", 100 * filter.falsePositiveRate()));
            line("drift", filter.drift() + " keys");
            line("repairs", filter.repairs() + " partitions");
        }
        Status.Scan scan = filter.scan();
        if (scan != null) {
            line("rebuilding", ProgressLine.State.of(scan).text());
        }
        History.Finished last = filter.lastRebuild();
        if (last != null) {
            line("last rebuild", Output.time(last.finishedAt()) + ", " + last.millis() + " ms (" + last.cause() + ")");
        }
        Instant next = filter.nextRebuild();
        if (next != null) {
            line("next rebuild", Output.time(next));
        }
    }

    private static void line(String label, String text) {
        System.out.printf("  %-13s %s%n", label, text);
    }

    private static String word(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }
}
