package io.bloomgate.benchmark;

import io.bloomgate.testkit.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Prints results as they come, and keeps them for a Markdown file and a chart. */
final class Report {
    private static final Pattern QUOTATION = Pattern.compile("(?s)<!-- bench: (.+?) -->.*?<!-- /bench -->");

    private static final String RUN = "The run";

    private final Map<String, String> blocks = new HashMap<>();
    private final Path markdownFile;
    private final Path chartFile;
    private final StringBuilder markdown = new StringBuilder();
    private final Table goals = new Table("Work", "Goal", "Measured", "Met");
    private final List<Ratio> ratios = new ArrayList<>();

    Report(Path directory, String name) {
        markdownFile = directory.resolve(name + ".md");
        chartFile = directory.resolve(name + ".svg");
    }

    void note(String text) {
        System.out.println("\n" + text);
        markdown.append(text).append("\n\n");
    }

    void table(String title, Table table) {
        block(title, table.toString());
    }

    /** Text that the manual may quote under this title. */
    void block(String title, String text) {
        blocks.put(title, text);
        note("### " + title + "\n\n" + text);
    }

    /** The manual may quote it for the chart, and for each scenario, since those can be run and published alone. */
    void describeRun(String description, Set<Scenario> scenarios) {
        block(RUN, description);
        scenarios.forEach(scenario -> blocks.put(RUN + " of " + scenario, description));
    }

    /** Replaces each of the manual's quotations that this run has measured. */
    void publish() throws IOException {
        if (ratios.isEmpty()) {
            // The chart stays, and so does the description of the run that drew it.
            blocks.remove(RUN);
        }
        for (String page : List.of("README.md", "src-docs/performance.md", "src-docs/contribute/benchmark.md")) {
            Path file = Programs.inCheckout(page);
            Files.writeString(file, withBlocks(Files.readString(file), blocks));
        }
        if (!ratios.isEmpty()) {
            Files.writeString(Programs.inCheckout("src-docs/performance.svg"), new Chart(ratios).svg());
        }
    }

    static String withBlocks(String page, Map<String, String> blocks) {
        return QUOTATION
                .matcher(page)
                .replaceAll(found -> Matcher.quoteReplacement(
                        blocks.containsKey(found.group(1))
                                ? "<!-- bench: " + found.group(1) + " -->\n\n" + blocks.get(found.group(1))
                                        + "\n\n<!-- /bench -->"
                                : found.group()));
    }

    /** Throughput, latency, and what one operation costs each process. */
    void costs(String title, List<Series> all) {
        Table table = new Table(
                "",
                "A second",
                "p50 ms",
                "p99 ms",
                "p99.9 ms",
                "CPU µs: client",
                "Redis",
                "database",
                "daemon",
                "Commands",
                "Statements",
                "Wrong",
                "Errors");
        for (Series series : all) {
            table.row(
                    series.name(),
                    series.rate(),
                    series.millisAt(50),
                    series.millisAt(99),
                    series.millisAt(99.9),
                    series.perOperation(Usage::client) / 1e3,
                    series.perOperation(Usage::redis) / 1e3,
                    series.perOperation(Usage::database) / 1e3,
                    series.perOperation(Usage::daemon) / 1e3,
                    series.perOperation(Usage::commands),
                    series.perOperation(Usage::statements),
                    series.total().wrong,
                    series.total().errors);
        }
        table(title, table);
        all.forEach(series -> firstError(series.name(), series.total()));
    }

    void firstError(String name, Tally tally) {
        if (tally.firstError != null) {
            note("The first error of " + name + ": " + tally.firstError);
        }
    }

    void ratio(String work, Spread measured, double goal, String peer) {
        if (Double.isNaN(measured.median())) {
            note("Not measured: " + work + ".");
            return;
        }
        Ratio ratio = new Ratio(work, peer, measured, goal);
        ratios.add(ratio);
        limit(work, Figures.of(goal) + " × " + peer, measured.toString(), ratio.isMet());
    }

    /** A goal that is not a ratio to a peer. */
    void limit(String work, String goal, String measured, boolean met) {
        goals.row(work, goal, measured, met ? "yes" : "NO");
        System.out.printf("%s %s: %s; the goal is %s%n", met ? "MET    " : "NOT MET", work, measured, goal);
    }

    void finish() throws IOException {
        Table beside = new Table("Work", "Beside", "Times better");
        ratios.forEach(ratio -> beside.row(ratio.work(), ratio.peer(), ratio.measured()));
        if (!ratios.isEmpty()) {
            table("Beside the peers", beside);
        }
        table("Goals", goals);
        Files.writeString(markdownFile, markdown);
        System.out.println("\nWritten to " + markdownFile);
        if (!ratios.isEmpty()) {
            Files.writeString(chartFile, new Chart(ratios).svg());
            System.out.println("and " + chartFile);
        }
    }
}
