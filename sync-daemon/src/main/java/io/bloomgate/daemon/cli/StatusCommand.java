package io.bloomgate.daemon.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.FormatMethod;
import com.google.errorprone.annotations.FormatString;
import io.bloomgate.daemon.operate.Status;
import io.bloomgate.daemon.readers.CacheTables;
import io.bloomgate.daemon.readers.Figures;
import io.bloomgate.daemon.readers.Reads;
import io.bloomgate.daemon.rebuild.History;
import io.bloomgate.daemon.source.visibility.ReplicaVisibility;
import io.bloomgate.format.TablesReport;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "status",
        description = "Shows whether the database is shielded, each filter's state, and what each cache reads.")
final class StatusCommand implements Callable<Integer> {
    @ParentCommand
    Main main = new Main();

    @Override
    public Integer call() {
        Output output = main.output();
        JsonNode sent = main.daemon().get("/status", JsonNode.class);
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
        status.notices()
                .forEach(notice ->
                        System.out.printf("  %s. %s%n", notice.headline(), Output.withLocalTimes(notice.detail())));
        for (ReplicaVisibility.ReplicaStatus replica : status.replicas()) {
            line(
                    "replica",
                    replica.address() + ": "
                            + (replica.problem() == null
                                    ? "lag " + replica.lagMillis() + " ms"
                                    : replica.problem() + " All loads read the primary."));
        }
        status.filters().forEach(StatusCommand::print);
        status.caches().forEach(cache -> print(cache, status.filters()));
    }

    private static void print(Status.CacheStatus cache, List<Status.FilterStatus> filters) {
        System.out.printf(
                "%ncache %s (%s)%s%n",
                cache.name(),
                cache.filter().isEmpty() ? "no filter" : "filter " + cache.filter(),
                cache.silent() ? ": no reader has reported it lately" : "");
        Reads.Spans counts = cache.counts();
        if (counts != null) {
            if (cache.filter().isEmpty()) {
                printCounts("requests", "", counts.total());
            }
            printAudit(counts.total(), cache.whyNotAudited());
        }
        boolean hasNoKey = filters.stream()
                .anyMatch(filter -> filter.name().equals(cache.filter())
                        && filter.evictedBy() != null
                        && filter.evictedBy().key().isEmpty());
        cache.reads().tables().forEach(table -> line("reads", describe(table, hasNoKey)));
        cache.reads().notes().forEach(note -> line("note", note));
        cache.whyOld().forEach(cause -> line("may be old", cause));
        if (!cache.reads().advice().isEmpty()) {
            line("advice", "These lines would have more of it evicted by key:");
            cache.reads().advice().forEach(System.out::println);
        }
    }

    private static void printAudit(Figures total, @Nullable String whyNot) {
        if (total.samples() == 0) {
            line("right values", whyNot == null ? "no sample yet" : "Not audited: " + whyNot);
        } else {
            formatted(
                    "right values",
                    "%s of %,d samples; wrong %,d",
                    total.rightPercent(),
                    total.samples(),
                    total.wrongValues());
        }
        if (total.varyingValues() > 0) {
            formatted("varying", "%,d values differ from load to load, and cannot be judged", total.varyingValues());
        }
        if (total.unfollowedLoads() > 0) {
            formatted("not followed", "%,d loads read a server that no daemon follows", total.unfollowedLoads());
        }
    }

    static String describe(CacheTables.Table table, boolean filterHasNoKey) {
        String name = table.name().equals(TablesReport.EVERY_TABLE) ? "every table" : table.name();
        return table.evictsAll()
                ? String.format(
                        Locale.ROOT,
                        "%s: any change evicts every entry that read it; %,d evicted in the last minute",
                        name,
                        table.endedLastMinute())
                : name + (filterHasNoKey ? ": any change evicts every entry" : ": evicts by key");
    }

    private static void print(Status.FilterStatus filter) {
        System.out.printf("%n%s (%s): %s%n", filter.name(), filter.source(), word(filter.state()));
        if (filter.reason() != null) {
            line("reason", Output.withLocalTimes(filter.reason()));
        }
        if (filter.mode() != null && filter.gate()) {
            line("mode", filter.mode());
        }
        if (filter.evictedBy() != null) {
            List<String> tables = filter.evictedBy().lines();
            for (int nth = 0; nth < tables.size(); nth++) {
                line(nth == 0 ? "evicted by" : "", tables.get(nth));
            }
        }
        for (Status.DoubtedCache doubted : filter.doubtedCaches()) {
            line(
                    "doubted",
                    "Cache '" + doubted.cache() + "' rejects nothing. " + doubted.reason()
                            + (doubted.key() == null ? "" : " The key: " + Output.JSON.valueToTree(doubted.key())));
        }
        if (filter.capacity() > 0) {
            formatted("rows", "%,d of %,d (%.0f %% full)", filter.rows(), filter.capacity(), 100 * filter.fill());
            formatted("size", "%,d KiB", filter.bytes() >> 10);
            formatted("passes", "%.4f %% of absent keys", 100 * filter.falsePositiveRate());
            line("drift", filter.drift() + " keys" + (filter.drift() > 0 && filter.trusted() ? ", since mended" : ""));
            line("repairs", filter.repairs() + " partitions");
        }
        if (filter.reads() != null) {
            print(filter.reads());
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

    private static void print(Reads reads) {
        line(
                "readers",
                reads.readers().isEmpty()
                        ? "none has reported lately"
                        : reads.readers().stream()
                                .collect(Collectors.groupingBy(
                                        Reads.Reader::version, TreeMap::new, Collectors.counting()))
                                .entrySet()
                                .stream()
                                .map(version -> version.getValue() + " of version " + version.getKey())
                                .collect(joining(", ")));
        reads.caches().forEach((cache, spans) -> printCounts("cache", cache + ": ", spans.total()));
    }

    private static void printCounts(String label, String prefix, Figures total) {
        line(
                label,
                total.requests() == 0
                        ? prefix + "no request yet"
                        : String.format(Locale.ROOT, "%s%s kept from the database", prefix, total.savedPercent()));
        formatted(
                "",
                "requests %,d; hits %,d; rejections %,d; shared loads %,d; loads %,d, of which failed %,d",
                total.requests(),
                total.hits(),
                total.rejections(),
                total.sharedLoads(),
                total.loads(),
                total.failedLoads());
        formatted(
                "",
                "refusals %,d; stale hits %,d; wrong rejections %,d; spot checks %,d; audits %,d",
                total.refusals(),
                total.staleHits(),
                total.wrongRejections(),
                total.spotChecks(),
                total.samples() + total.varyingValues());
        if (total.wouldReject() > 0) {
            formatted(
                    "",
                    "in its latest trial in shadow mode it would have rejected %,d, %,d of them wrongly",
                    total.wouldReject(),
                    total.wouldBeWrong());
        }
    }

    private static void line(String label, String text) {
        System.out.printf("  %-13s %s%n", label, text);
    }

    @FormatMethod
    private static void formatted(String label, @FormatString String format, Object... arguments) {
        line(label, String.format(Locale.ROOT, format, arguments));
    }

    private static String word(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }
}
